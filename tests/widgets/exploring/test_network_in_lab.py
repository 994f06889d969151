"""The snip network in a real JupyterLab."""

import numpy as np
import pytest
from exploring import NAMES
from playwright.sync_api import expect

from slang_lab.plot.layout import network_layout

pytestmark = pytest.mark.browser


def confused_snip(codebook):
    return int(codebook.halos(0.95).sum(axis=1).argmax())


def test_a_click_plays_a_snip_and_lights_its_halo_here_and_on_the_timeline(hands, songs):
    codebook = songs.codebook()
    snip = confused_snip(codebook)
    letters = codebook.letters[snip]
    timeline = hands.lab.show(f"sl.widgets.timeline(project, {NAMES[0]!r}, 0, 5)")
    unlit = timeline.screenshot()
    view = hands.show("network(project, height=400)")
    plain = hands.picture(".sl-plane canvas")
    hands.page.mouse.click(*hands.pixels(network_layout(codebook))[snip])
    assert hands.value("view.selection.snips") == [letters]
    assert len(hands.heard()) == 1
    assert hands.picture(".sl-plane canvas") != plain
    listed = view.locator(".sl-members b")
    assert set(listed.all_inner_texts()) == set(codebook.halo(snip).index)
    assert view.locator(".sl-examples canvas").count() == 3

    hands.press("[", "[", "[", "[")
    smaller = codebook.halo(snip, 0.8).index
    assert len(smaller) < len(codebook.halo(snip))
    assert set(hands.value("view.selection.halo")) == set(smaller) == set(listed.all_inner_texts())
    hands.press("h")
    assert sum(hands.heard()) == pytest.approx(min(len(smaller) * 0.307, 6), rel=0.02)
    expect(view.locator(".sl-members [aria-current=true]")).to_have_count(1)
    hands.press("Space")
    assert timeline.screenshot() != unlit
    view.focus()
    hands.press("Escape")
    assert hands.value("view.selection.snips") == []


def test_keys_walk_find_and_change_the_edges(hands, songs):
    codebook = songs.codebook()
    places = dict(zip(codebook.letters, network_layout(codebook), strict=True))
    view = hands.show("network(project)")
    hands.press("ArrowRight")
    (first,) = hands.value("view.selection.snips")
    hands.press("ArrowRight")
    (second,) = hands.value("view.selection.snips")
    assert places[second][0] > places[first][0]
    hands.press("/", "c", "1", "Enter")
    assert hands.value("view.selection.snips") == ["c1"]

    hands.press("e", "e", ".", ".")
    kind, threshold = hands.value("[view.edges, view.threshold]")
    strong = [w for *_, w in songs.network().edges(data="succession") if w >= threshold]
    assert kind == "succession"
    expect(view.locator(".sl-status")).to_contain_text(f" {len(strong)} edges")

    view.get_by_label("Alphabet").select_option("rhythm")
    assert hands.value("[view.selection.state['alphabet'], view.selection.snips]") == ["rhythm", []]
    hands.lab.run("view.selection.choose('b0', alphabet='timbre')")
    expect(view.locator(".sl-heading")).to_have_text("b0")
    expect(view.get_by_label("Alphabet")).to_have_value("timbre")


def test_what_the_timeline_plays_is_traced(hands, songs):
    view = hands.show("network(project, height=300)")
    timeline = hands.lab.show("sl.widgets.timeline(project)")
    hands.lab.run(f"view.selection.set({NAMES[1]!r}, 0.9, 1.7)")
    plane = view.locator(".sl-plane")
    plane.evaluate(
        """plane => new MutationObserver(() => (window.traced ??= []).push(plane.dataset.heard))
            .observe(plane, { attributeFilter: ["data-heard"] })"""
    )
    timeline.focus()
    hands.press("l", "Space")  # It loops, so that a slow page still sees much of it.
    hands.page.wait_for_function("new Set(window.traced).size > 4")
    hands.press("Escape")
    passage = songs.snips(NAMES[1], 0.9, 1.7).text().split()
    assert set(hands.page.evaluate("traced.splice(0)")) <= {*passage, ""}
    expect(plane).to_have_attribute("data-heard", "")


def test_zooming_keeps_the_snip_under_the_pointer(hands, songs):
    view = hands.show("network(project, height=400)")
    pixels = hands.pixels(network_layout(songs.codebook()))
    snip = int(np.abs(pixels - pixels.mean(axis=0)).sum(axis=1).argmin())
    whole = hands.picture(".sl-plane canvas")
    hands.page.mouse.move(*pixels[snip])
    for _ in range(4):
        hands.page.mouse.wheel(0, -60)
    assert hands.picture(".sl-plane canvas") != whole
    hands.page.mouse.move(*(pixels[snip] + 1))
    expect(view.locator(".sl-status")).to_contain_text(f"{songs.codebook().letters[snip]}: ")
    hands.press("0")
    assert hands.picture(".sl-plane canvas") == whole


def test_it_waits_for_a_project_to_learn(hands, songs, tmp_path):
    hands.lab.run(f"project = sl.Project({str(tmp_path / 'new.slang')!r})")
    view = hands.show("network(project)")
    expect(view).to_contain_text("Run project.learn() first")
    hands.lab.run(f"project.add({str(songs.audio(NAMES[0]).path)!r}); project.learn(size=16)")
    expect(view.locator(".sl-heading")).to_have_text("16 snips")


def test_an_embedding_is_one_more_alphabet_to_hear(hands, songs, tiny):
    songs.embed(tiny, sample_rate=16_000)
    codebook = songs.codebook("embedding")
    snip = confused_snip(codebook)
    view = hands.show("network(project, alphabet='embedding', height=400)")
    hands.page.mouse.click(*hands.pixels(network_layout(codebook))[snip])
    assert len(hands.heard()) == 1
    assert set(view.locator(".sl-members b").all_inner_texts()) == set(codebook.halo(snip).index)
