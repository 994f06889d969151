// Everything that the mouse does can be done with keys.

import { KEYED } from "./labels.js";

const sign = (chord) => (/Left|\[|^p$/.test(chord) ? -1 : 1);

function bindSound(keys, transport) {
  keys.describe("Click", "Play from here, or play the span under the pointer");
  keys.bind("Space", "Play or stop", () => transport.toggle());
  keys.bind("l", "Loop", () => transport.set({ loop: !transport.loop }));
  keys.bind("b", "Hear only the band of a box", () => transport.set({ filter: !transport.filter }));
}

function bindMoving(keys, timeline) {
  keys.describe(["Wheel", "Pinch"], "Zoom; with Shift pan, with Alt zoom the band");
  keys.describe("Drag an axis", "Pan in time or frequency");
  keys.bind(["+", "=", "-"], "Zoom in or out", (key) => timeline.zoom(key === "-" ? 2 : 0.5), [
    "+",
    "-",
  ]);
  keys.bind(["ArrowLeft", "ArrowRight"], "Pan", (key) =>
    timeline.pan((sign(key) * timeline.length) / 4),
  );
  keys.bind(["ArrowUp", "ArrowDown"], "Narrow or widen the band", (key) =>
    timeline.zoomBand(key === "ArrowUp" ? 2 / 3 : 3 / 2),
  );
  keys.bind("v", "Enlarge the waveform or the spectrogram", () => {
    timeline.display.enlarge(!timeline.options.waveform);
    timeline.changed();
  });
  keys.bind("z", "Zoom to the selection", () =>
    timeline.reveal(timeline.chosen.span, { closely: true }),
  );
  keys.bind("0", "Show everything", () => {
    timeline.showBand(...timeline.usualBand);
    timeline.show(0, timeline.tape.length);
  });
  keys.bind(["[", "]"], "Previous or next recording", (key) =>
    timeline.showRecording(timeline.tape.at(timeline.middle) + sign(key)),
  );
}

function bindSelecting(keys, timeline, transport, editor) {
  const select = (first, last) => {
    const { tape, middle } = timeline;
    timeline.select(tape.span(tape.at(middle), first, last));
  };
  const nudge = (edge) => (chord) => {
    const { tape, chosen, length } = timeline;
    if (!editor.selected()) return null;
    const seconds = tape.locate(chosen.span);
    seconds[edge] += (sign(chord) * length) / 200;
    return editor.resize(
      tape.span(tape.places.get(chosen.span.recording), ...seconds),
      chosen.band,
    );
  };
  keys.describe("Drag", "Select a span, or a box; drag its edges to resize it");
  keys.bind("s", "Select the middle of the view", () =>
    select(timeline.middle - timeline.length / 10, timeline.middle + timeline.length / 10),
  );
  keys.bind("Ctrl+a", "Select the whole recording", () => select(0, Infinity));
  keys.bind(["Shift+ArrowLeft", "Shift+ArrowRight"], "Move the selection's end", nudge(1));
  keys.bind(["Alt+ArrowLeft", "Alt+ArrowRight"], "Move the selection's start", nudge(0));
  keys.bind(["n", "p"], "Hear the lane's next or previous span", async (key) => {
    if (await editor.step(sign(key))) transport.play();
  });
  keys.bind("c", "Change the lane that n and p follow", () => {
    const names = timeline.contents.lanes.map((lane) => lane.name);
    timeline.lane = names[(names.indexOf(timeline.lane) + 1) % names.length];
    timeline.display.redraw();
  });
  keys.describe("Click a snip", "Light up its halo");
  keys.bind("Escape", "Stop, and clear the selection", () => {
    const { view } = timeline;
    view.player.stop();
    if (!view.selection.span && view.selection.snips.length) view.select({ snips: [] });
    timeline.select(null);
  });
}

function bindEditing(keys, timeline, editor, labelBar) {
  const digits = Array.from({ length: KEYED }, (_, index) => String(index + 1));
  const label = (digit) => {
    const name = timeline.contents.labels[digit - 1];
    return name === undefined ? labelBar.askLabel() : editor.label(name);
  };
  keys.bind(digits, "Label the selection", label, `1 to ${KEYED}`);
  keys.bind("Enter", "Type a label", () => labelBar.askLabel());
  keys.bind(["a", "x"], "Accept or reject a lane's span", (key) =>
    key === "a" ? editor.accept() : editor.reject(),
  );
  keys.bind(["Delete", "Backspace"], "Delete the annotation", () => editor.remove(), "Delete");
  keys.bind("r", "Mark the selection reviewed", () => labelBar.askReviewed());
  keys.bind("f", "Find more like the selection", () => editor.findSimilar());
}

export function bindShortcuts(timeline, transport, editor, labelBar) {
  const { keys } = timeline.view;
  bindSound(keys, transport);
  bindMoving(keys, timeline);
  bindSelecting(keys, timeline, transport, editor);
  bindEditing(keys, timeline, editor, labelBar);
}
