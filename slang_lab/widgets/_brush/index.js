// The brush: paint a sound and its background, then hear, label or search with the mask.

import { button, element, slider } from "../_base/dom.js";
import { duration, elapsed, frequency } from "../_base/format.js";
import { defineView } from "../_base/view.js";
import { Cards } from "../_parts/cards.js";
import { selectSpan, toggle, whilePlaying } from "../_parts/hearing.js";
import { LabelBox } from "../_parts/labelling.js";
import { Easel } from "./easel.js";

const TOOLS = [
  ["sound", "Sound", "s", "Paint on the sound that you want"],
  ["background", "Background", "b", "Paint on what you do not want; so does Shift+drag"],
  ["region", "Region", "r", "Drag a box that holds all of the sound; a click removes it"],
];

function summary({ recording }, [box]) {
  if (!box) return `${recording}: drag along a part of the sound that you want.`;
  const time = `${duration(box.end - box.start)} from ${elapsed(box.start, 2)}`;
  return `${recording}: ${time}, ${frequency(box.low)} to ${frequency(box.high)}`;
}

/** A button with a key. */
function command(view, text, key, description, action) {
  view.keys.bind(key, description, action);
  return button(text, `${description} (${key})`, () => view.attempt(action));
}

const group = (...children) => element(".sl-group", {}, ...children);

function toolButtons(view, easel) {
  const choose = (tool) => {
    easel.tool = tool;
    buttons.forEach((each, at) => each.setAttribute("aria-pressed", TOOLS[at][0] === tool));
  };
  const buttons = TOOLS.map(([tool, ...about]) => command(view, ...about, () => choose(tool)));
  choose(easel.tool);
  return buttons;
}

export default defineView("brush", async (view) => {
  const easel = new Easel(view, (method, values) => view.attempt(() => change(method, values)));
  const hits = new Cards(view, {
    caption: (span) => span.recording,
    scored: true,
    click: (place) => {
      hits.point(place);
      selectSpan(view, hits.current.span);
      return view.player.play(hits.current.span);
    },
  });

  /** The label that this painting was given. */
  let named = "";

  function show(scene, painting) {
    named = "";
    easel.draw(scene, painting);
    hits.show([], []);
    view.say(summary(scene.place, painting.box));
  }
  async function change(method, values) {
    const painting = await view.request(method, values);
    show(easel.scene, painting);
  }
  async function load() {
    const [scene, painting] = await Promise.all([view.request("scene"), view.request("painting")]);
    labels.offer(scene.labels);
    show(scene, painting);
  }
  async function findSimilar() {
    const found = await view.request("similar");
    hits.show(found, await hits.pictures(found));
    if (!found.length) view.say("Nothing else in the project is like it.");
  }
  const undo = () => view.request("undo");
  const useSelection = () => view.request("take_selection").then(load);
  const hear = (name) => () => toggle(view, () => view.player.play({ name }, { method: "part" }));
  const hearAll = () => toggle(view, () => view.player.play(easel.scene.place));
  const labels = new LabelBox(view, "Label the sound…", async (label) => {
    await view.save("annotate", { label });
    labels.offer([label]);
    named = label;
    view.say(`Saved as ${label}: a box on the whole recording. Keep stores the sound alone.`);
  });
  async function keep() {
    const label = labels.input.value.trim() || named;
    if (!label) {
      view.say("Type its label first.");
      return labels.ask();
    }
    const name = await view.save("keep", { label });
    return view.say(`Kept the sound alone in the project, as ${name}.`);
  }
  async function download() {
    const { name, bytes } = await view.request("file");
    const href = URL.createObjectURL(new Blob([bytes], { type: "audio/wav" }));
    element("a", { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }

  view.toolbar.append(
    group(...toolButtons(view, easel)),
    slider("Size", { min: 1, max: 30, step: 1, value: easel.radius }, (to) => (easel.radius = to)),
    command(view, "Undo", "Ctrl+z", "Take back the last stroke, region or label", undo),
    group(
      command(view, "▶ Alone", "Space", "Hear the sound alone, or stop", hear("alone")),
      command(view, "▶ Rest", "x", "Hear what is left", hear("rest")),
      command(view, "▶ All", "a", "Hear the recording as it is", hearAll),
    ),
    command(view, "Find similar", "f", "Search the project for the sound", findSimilar),
    labels.root,
    group(
      command(view, "Keep", "k", "Keep the sound alone in the project, under its label", keep),
      command(view, "Download", "d", "Download the sound alone", download),
    ),
    element(".sl-spacer"),
    command(view, "Use selection", "u", "Start anew on the shared selection", useSelection),
  );
  view.body.append(easel.root, hits.root);
  await load();

  whilePlaying(view, (passage, position) => {
    const { recording, start, end } = easel.scene.place;
    const isOwn = view.root.hasAttribute("data-playing") && !passage?.recording;
    const share = (isOwn ? position : position - start) / (end - start);
    const isHere = (isOwn || passage?.recording === recording) && share >= 0 && share <= 1;
    easel.playhead.hidden = !isHere;
    easel.playhead.style.left = `${100 * share}%`;
  });
  view.on("theme", () => easel.draw());
  view.on("resize", () => easel.draw());
  view.onModel("change:edition", () => view.attempt(() => change("painting")));
});
