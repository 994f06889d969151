import math
import os
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import slang_lab as sl
from slang_lab._base.errors import InputError
from slang_lab.annotations import Ontology, calculus, wordnet
from slang_lab.annotations.derivation import derive
from slang_lab.spans import table

SHORTEST = {"x": 0, "y": 3, "z": math.inf}
SPANS = st.lists(
    st.tuples(st.sampled_from("ab"), st.integers(0, 20), st.integers(1, 8), st.sampled_from("xyz")),
    max_size=12,
).map(lambda drawn: [(name, a, a + length, label) for name, a, length, label in drawn])


def as_table(spans):
    return table(*map(list, zip(*spans, strict=True))) if spans else table()


def test_links_expand_through_synonyms_and_kinds():
    ontology = Ontology()
    ontology.link("dog", "is-a", "animal")
    ontology.link("hound", "synonym", "dog")
    ontology.link("beagle", "is-a", "hound")
    ontology.link("lead", "related-to", "dog")
    assert ontology.expand("animal") == ["animal", "dog", "hound", "beagle"]
    assert ontology.broader("beagle") == ["beagle", "hound", "dog", "animal"]
    assert (ontology.synonyms("dog"), ontology.related("hound")) == (["dog", "hound"], ["lead"])
    for relation in ("is-a", "synonym"):
        with pytest.raises(InputError, match="a kind of itself"):
            ontology.link("animal", relation, "beagle")
    ontology.unlink("dog", "synonym", "hound")
    assert ontology.expand("animal") == ["animal", "dog"]


def test_the_starter_vocabulary_has_no_loops():
    starter, rebuilt = Ontology.starter(), Ontology()
    for link in starter.links().itertuples(index=False):
        rebuilt.link(*link)
    assert "dog" in rebuilt.expand("animal")


def test_edits_are_saved_and_seen_by_others(project):
    other = sl.Project(project.path).ontology
    assert "dog" in other.expand("animal")
    project.ontology.unlink("dog", "is-a", "mammal")
    project.ontology.set_shortest("owl", math.inf)
    project.ontology.add_rule("dawn", ["wren", "robin"], within=5)
    project.ontology.remove_rules("storm")
    assert "dog" not in other.expand("animal")
    assert other.shortest("hoot") == math.inf
    assert [rule.label for rule in other.rules] == ["wind", "cooking", "dawn"]


def test_half_a_second_of_purr_is_a_purr_but_not_of_a_laugh(annotations, rows):
    labels = ["purr", "laugh", "laughter", "laugh"]
    annotations.add(table("a.wav", [0, 0, 0, 2.1], [4, 4, 4, 2.4], labels))
    annotations.add(table("a.wav", 0, 5, "hum", shortest=0.1))
    assert rows(annotations.crop("a.wav", 2, 2.5), "start", "end", "label") == [
        *((2, 2.5, "purr"), (2, 2.5, "hum"), (2.1, 2.4, "laugh"))
    ]


@given(SPANS)
def test_overlaps_and_cooccurrence_match_brute_force(rows, spans):
    ontology, found, cells, members = Ontology(), [], {}, {}
    for label, seconds in SHORTEST.items():
        ontology.set_shortest(label, seconds)
    for (index, one), (_, two) in permutations(enumerate(spans), 2):
        start, end = max(one[1], two[1]), min(one[2], two[2])
        need = max(min(SHORTEST[each[3]], each[2] - each[1]) for each in (one, two))
        if one[0] == two[0] and one[3] != two[3] and end - start >= max(need, 1):
            found += [(one[0], start, end, one[3], two[3])] * (one[3] < two[3])
            cells.setdefault((one[3], two[3]), set()).update((one[0], t) for t in range(start, end))
            members.setdefault((one[3], two[3]), set()).add(index)
    overlaps = calculus.overlaps(as_table(spans), ontology)
    assert rows(overlaps, "recording", "start", "end", "label", "other") == sorted(found)
    total = {x: {(s[0], t) for s in spans if s[3] == x for t in range(*s[1:3])} for x in "xyz"}
    expected = [(*k, len(members[k]), len(v), len(v) / len(total[k[0]])) for k, v in cells.items()]
    together = calculus.cooccurrence(as_table(spans), ontology)
    assert sorted(rows(together, *together.columns)) == sorted(expected)


@given(SPANS)
def test_a_rule_without_gaps_gives_the_intersection(spans):
    ontology = Ontology()
    ontology.add_rule("all", ["x", "y", "z"])
    for label in "xyz":
        ontology.set_shortest(label, 0)

    def cells(spans, label):
        return {(s[0], t) for s in spans if s[3] == label for t in range(int(s[1]), int(s[2]))}

    derived = derive(as_table(spans), ontology).to_numpy()
    assert cells(derived, "all") == set.intersection(*(cells(spans, x) for x in "xyz"))


def test_rules_chain_over_time_and_give_no_truth(annotations, rows):
    labels = ["rustle", "blowing", "thunder", "rustle", "blowing", "thunder"]
    names = ["a.wav"] * 3 + ["b.wav"] * 3
    annotations.add(table(names, [0, 2, 20, 0, 4.9, 20], [8, 10, 23, 5, 9, 23], labels))
    derived = annotations.derive()
    assert rows(derived) == [("a.wav", 2, 23, "storm"), ("a.wav", 2, 8, "wind")]
    annotations.add(derived)
    assert len(annotations.table()) == 8
    assert len(annotations.truth()) == 6


def test_one_thunderclap_does_not_make_an_hour_of_wind_a_storm(rows):
    spans = table("a", [0, 1800, 3700], [3600, 1805, 3705], ["wind", "thunder", "thunder"])
    assert rows(derive(spans, Ontology.starter())) == [("a", 1770, 1835, "storm")]


def test_rules_that_feed_each_other_end():
    ontology = Ontology()
    ontology.add_rule("x", ["y"], within=1)
    ontology.add_rule("y", ["x"], within=1)
    assert set(derive(table("a", 1, 2, "x"), ontology).end) == {2}


def test_spans_on_namesakes_outside_a_project_do_not_meet():
    spans = table("a.wav", [0, 0], 9, ["rustle", "blowing"], path=["/one/a.wav", "/two/a.wav"])
    assert calculus.overlaps(spans, Ontology()).empty
    assert derive(spans, Ontology.starter()).empty
    assert list(derive(spans.assign(path="/one/a.wav"), Ontology.starter()).path) == ["/one/a.wav"]


def test_too_many_pairs_are_refused():
    crowd = pd.DataFrame({"recording": "a", "start": np.zeros(5000), "end": 1.0})
    with pytest.raises(InputError, match="pairs of spans overlap"):
        calculus.overlaps(crowd, Ontology())


@pytest.mark.skipif(wordnet.FOLDER_VARIABLE not in os.environ, reason="WNSEARCHDIR is not set")
def test_wordnet_links_a_label_in_one_sense(project):
    ontology, labels = (
        project.ontology,
        ["beagle", "Tawny Owl", "siren", "drizzle", "robin", "swift", "zzqx"],
    )
    added = ontology.import_wordnet(labels)
    assert ("beagle", "is-a", "hound") in set(added.itertuples(index=False, name=None))
    assert set(ontology.expand("animal")) & set(labels) == {"beagle", "Tawny Owl", "robin", "swift"}
    assert "strix aluco" in ontology.synonyms("Tawny Owl")
    assert "drizzle" in ontology.expand("rain")
    ontology.import_wordnet("crane", under="bird")
    assert "crane" in ontology.expand("bird")
    assert not {"entity", "machine", "person"} & set(ontology.broader("crane"))
    assert ontology.import_wordnet(labels).empty


def test_a_missing_wordnet_is_named(project, tmp_path):
    with pytest.raises(InputError, match="WNSEARCHDIR"):
        project.ontology.import_wordnet("dog", folder=tmp_path)
