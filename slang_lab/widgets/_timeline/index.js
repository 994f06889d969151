// The timeline and annotator.

import { defineView } from "../_base/view.js";
import { Display, STAVES } from "./display.js";
import { Editor } from "./editing.js";
import { LabelBar } from "./labels.js";
import { Pointer } from "./pointer.js";
import { Readout } from "./readout.js";
import { bindShortcuts } from "./shortcuts.js";
import { Timeline } from "./state.js";
import { buildToolbar } from "./toolbar.js";
import { Transport } from "./transport.js";

function followSelection(timeline, { changed, own }) {
  const { view, display, tape } = timeline;
  if (!tape?.names.length) return;
  if (!own && (changed.includes("span") || changed.includes("band"))) {
    timeline.active = null;
    // A page with no kernel has a picture of one stretch only.
    if (!view.model.get("is_frozen")) timeline.reveal(view.selection.span);
  }
  if (changed.includes("halo") || changed.includes("alphabet")) {
    const { alphabet, halo } = view.selection;
    const isStave = tape.alphabets.find((each) => each.name === alphabet)?.stave != null;
    const isShown = !display.alphabet || (display.alphabet === STAVES && isStave);
    if (halo.length && !isShown) display.alphabet = alphabet;
    display.rebuild();
    timeline.changed();
  }
  display.redraw();
}

export default defineView("timeline", async (view) => {
  const timeline = new Timeline(view);
  const display = (timeline.display = new Display(timeline));
  const transport = new Transport(timeline);
  const editor = new Editor(timeline);
  const readout = new Readout(timeline);
  new Pointer(timeline, transport, editor, (place) => readout.hover(place));
  buildToolbar(timeline, transport);
  bindShortcuts(timeline, transport, editor, new LabelBar(timeline, editor));

  view.on("selection", (change) => followSelection(timeline, change));
  view.on("project", timeline.reload);
  view.on("theme", () => timeline.tape && display.rebuild());
  view.on("resize", () => {
    display.measure();
    if (timeline.tape && timeline.columns !== display.width) timeline.changed();
  });
  view.onModel("change:lanes_changed", () => view.attempt(timeline.reload));
  view.onModel("change:place", async () => {
    await view.attempt(timeline.reload);
    timeline.show(...timeline.tape.locate(view.model.get("place")));
  });
  await timeline.reload();
});
