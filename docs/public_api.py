"""What is public: the one list behind the site's reference and the lint of docstrings."""

import inspect
import sys
from collections.abc import Iterator
from functools import cache, cached_property
from types import ModuleType
from typing import Any

import slang_lab as sl

ATTRIBUTES = (property, cached_property)

MEMBERS = {
    "sl.Project": "add relink remove recordings skipped audio sound learn embed snipper codebook "
    "snips size_curve network",
    "Annotations": "table truth rejections reviewed labels history in_snips add accept reject "
    "relabel mark_reviewed edit delete rename merge undo redo read read_folders write write_clips "
    "crop overlaps cooccurrence features notable derive suggest_links",
    "StoredOntology": "link unlink links expand broader synonyms related rules add_rule "
    "remove_rules set_shortest import_wordnet",
    "Metadata": "read set table columns undo redo",
    "Clocks": "set reset",
    "sl.audio.Sound": "of duration save",
    "sl.features.Grid": "frequencies",
    "Snips": "times crop runs",
    "Snipper": "snip stream",
    "Codebook": "halo table exemplars",
    "sl.Detector": "fit from_pattern labels summary predict stream why review cross_validate "
    "save load",
    "DetectorStream": "push close delay",
    "Review": "propose likeliest accept reject skip curve",
    "sl.Classifier": "fit labels weights predict why cross_validate save load",
    "sl.Mixture": "fit labels summary predict stream cross_validate save load templates "
    "activations separate",
    "sl.Transcriber": "fit predict cross_validate save load",
    "sl.Grammar": "fit rules transitions parse surprise sample sing associate derivations derive",
    "sl.Oracle": "fit add threshold rates states repeats find pieces rebuild",
    "sl.models.SnipVectorizer": "fit transform fit_transform get_feature_names_out",
    "sl.models.TensorStackingClassifier": "fit predict predict_proba",
    "sl.models.Fusion": "predict save load",
    "Evaluation": "cell mistakes curve",
    "sl.live.Pipeline": "when run start stop wait record teach taught events meters lost problems",
    "Selection": "span set sound choose",
    "Timeline": "go add_lane visible annotate undo",
    "FeatureExplorer": "table",
    "CodebookMap": "points lassoed",
    "Patterns": "names",
    "ReviewGrid": "verdicts",
    "Confusion": "shown",
    "Units": "spans merge split name undo",
    "Diary": "scenes",
    "Brush": "paint undo span query similar annotate",
}
"""The methods and properties that are promised to users; the rest serve the package itself.

A class that is only ever returned, and has no name under `sl`, goes by its own.
"""


def names(module: ModuleType = sl, prefix: str = "sl") -> Iterator[tuple[str, Any]]:
    """Each name that can be reached from `sl`, with its value."""
    own = (name for name, value in vars(module).items() if inspect.getmodule(value) is module)
    for name in getattr(module, "__all__", [name for name in own if not name.startswith("_")]):
        value = getattr(module, name)
        if inspect.ismodule(value):
            yield from names(value, f"{prefix}.{name}")
        else:
            yield f"{prefix}.{name}", value


@cache
def everything() -> dict[str, Any]:
    """The names under `sl`, the classes that they return, and the members of both."""
    found = dict(names())
    loaded = [module for name, module in sys.modules.items() if name.startswith("slang_lab")]
    classes = {
        name: value
        for module in loaded
        for name, value in vars(module).items()
        if inspect.isclass(value) and value.__module__ == module.__name__
    }
    for owner, members in MEMBERS.items():
        cls = found.setdefault(owner, classes[owner.rpartition(".")[2]])
        found |= {f"{owner}.{name}": inspect.getattr_static(cls, name) for name in members.split()}
    return found
