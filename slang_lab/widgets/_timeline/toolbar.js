// The controls above the picture: where to look, how it sounds and how it is drawn.

import { button, element, menu, slider } from "../_base/dom.js";
import { STAVES } from "./display.js";

const SPEEDS = [
  ["", "auto"],
  [2, "2×"],
  [1, "1×"],
  [0.5, "1/2"],
  [0.25, "1/4"],
  [0.1, "1/10"],
  [0.05, "1/20"],
];
const WINDOWS = [["", "auto"], 64, 128, 256, 512, 1024, 2048, 4096, 8192];
const LISTED = 2000;

const group = (...children) => element(".sl-group", {}, ...children);

function recordingPicker(timeline) {
  const picker = menu("Recording", [], "", (index) => timeline.showRecording(Number(index)));
  const move = (step) => () => timeline.showRecording(timeline.tape.at(timeline.middle) + step);
  const made = group(
    button("‹", "Previous recording ([)", move(-1)),
    picker.input,
    button("›", "Next recording (])", move(1)),
  );
  let listed = null;
  timeline.display.listeners.draw.push(() => {
    const { tape, start, end } = timeline;
    const index = tape.at(timeline.middle);
    const first = Math.max(Math.floor(index / (LISTED / 2) - 0.5) * (LISTED / 2), 0);
    if (listed !== `${tape.key} ${first}`) {
      const names = tape.names.slice(first, first + LISTED).map((name, at) => [first + at, name]);
      picker.offer([["", ""], ...names], "");
      picker.input.options[0].disabled = true;
      listed = `${tape.key} ${first}`;
    }
    const count = tape.at(end - 1e-6) - tape.at(start + 1e-6) + 1;
    picker.input.options[0].text = `${count.toLocaleString("en")} of ${tape.names.length.toLocaleString("en")} recordings`;
    picker.input.value = count > 1 ? "" : index;
    made.hidden = tape.names.length < 2;
  });
  return made;
}

function soundControls(timeline, transport) {
  const play = button("", "Play or stop (Space)", () => transport.toggle());
  play.classList.add("sl-play");
  const loop = button("Loop", "Repeat (l)", () => transport.set({ loop: !transport.loop }));
  const filter = button("Band only", "Hear only the band of a box (b)", () =>
    transport.set({ filter: !transport.filter }),
  );
  const speed = menu("Speed", SPEEDS, "", (value) =>
    transport.set({ speed: Number(value) || null }),
  );
  timeline.display.listeners.draw.push(() => {
    play.textContent = transport.player.passage ? "■ Stop" : "▶ Play";
    loop.setAttribute("aria-pressed", transport.loop);
    filter.setAttribute("aria-pressed", transport.filter);
  });
  return [group(play, loop, filter), speed];
}

function pictureControls(timeline) {
  const { display } = timeline;
  const set = (changes) => {
    Object.assign(timeline, changes);
    timeline.changed();
  };
  const limit = (label) => {
    const onchange = () => {
      const [bottom, ceiling] = [low, high].map((input) => 1000 * input.valueAsNumber);
      if (bottom < ceiling) timeline.showBand(bottom, ceiling);
    };
    return element("input", { type: "number", min: 0, step: "any", "aria-label": label, onchange });
  };
  const [low, high] = [limit("Lowest frequency"), limit("Highest frequency")];
  const text = (words) => element("span", {}, words);
  const band = element(".sl-field", {}, text("Band"), low, text("to"), high, text("kHz"));
  const scale = menu("Scale", ["linear", "mel"], "linear", (value) =>
    timeline.showBand(timeline.scale.low, timeline.scale.high, value === "mel"),
  );
  const size = menu("Window", WINDOWS, "", (value) => set({ window: Number(value) || null }));
  const contrast = slider("Contrast", { min: -0.5, max: 0.7, step: 0.05, value: 0 }, (shift) => {
    timeline.shift = shift;
    display.redraw();
  });
  const time = menu("Time", ["clock", "elapsed"], "clock", (value) =>
    set({ showsClock: value === "clock" }),
  );
  const snips = menu("Snips", [], "", (name) => {
    display.alphabet = name || null;
    display.rebuild();
  });
  display.listeners.rebuild.push(() => {
    const { alphabets, hasClock } = timeline.tape;
    const choices = alphabets.map(({ name, caption }) => [name, caption]);
    const first = alphabets.findIndex((each) => each.stave != null);
    if (first >= 0) choices.splice(first, 0, STAVES);
    snips.offer([...choices, ["", "all"]], display.alphabet ?? "");
    [snips.hidden, time.hidden] = [!alphabets.length, !hasClock];
  });
  display.listeners.draw.push(() => {
    for (const [input, hertz] of [
      [low, timeline.scale.low],
      [high, timeline.scale.high],
    ]) {
      if (document.activeElement !== input) input.value = Number((hertz / 1000).toPrecision(3));
    }
  });
  return element(".sl-toolbar", { hidden: true }, band, scale, size, contrast, time, snips);
}

export function buildToolbar(timeline, transport) {
  const { view } = timeline;
  const picture = pictureControls(timeline);
  const reveal = button("Display", "Band, scale, window, contrast, time and snips", () => {
    picture.hidden = !picture.hidden;
    reveal.setAttribute("aria-pressed", !picture.hidden);
  });
  const zoom = group(
    button("−", "Zoom out (-)", () => timeline.zoom(2)),
    button("+", "Zoom in (+)", () => timeline.zoom(0.5)),
    button("Selection", "Zoom to the selection (z)", () =>
      timeline.reveal(timeline.chosen.span, { closely: true }),
    ),
    button("All", "Show everything (0)", () => timeline.show(0, timeline.tape.length)),
  );
  const spacer = element(".sl-spacer");
  view.toolbar.append(
    ...soundControls(timeline, transport),
    zoom,
    recordingPicker(timeline),
    spacer,
    reveal,
  );
  view.toolbar.after(picture);
}
