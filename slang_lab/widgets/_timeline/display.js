// The timeline's rows, with the selection and the playhead laid over them.

import { drawFrequencyAxis } from "../_base/axes.js";
import { clamp, element, oncePerFrame } from "../_base/dom.js";
import { drawBoxes, drawEdges, drawLane, ROW_HEIGHT } from "./lanes.js";
import { drawNames, drawRuler, visibleRecordings } from "./ruler.js";
import { drawLit, drawOverview, drawRibbon, drawSpectrogram, drawWave } from "./tracks.js";

export const STAVES = "staves";
const [SMALL_WAVE, SMALL_SPECTROGRAM] = [40, 80];
const EDGES = ["w", "e", "n", "s", "nw", "ne", "sw", "se"];

function track(kind, height, gutter, about = {}) {
  const canvas = Object.assign(element(`canvas.sl-track.sl-${kind}`), {
    track: { kind, ...about },
  });
  canvas.style.height = `${height}px`;
  const title = typeof gutter === "string" ? gutter : "";
  const row = element(".sl-row", {}, element(".sl-gutter", { title }, gutter), canvas);
  return { canvas, row, ...about };
}

export class Display {
  width = 0;
  /** The alphabet whose ribbon is shown, `STAVES` for theirs, or null for all. */
  alphabet = undefined;
  /** Called after each rebuild, and after each draw. */
  listeners = { rebuild: [], draw: [] };
  #shape = null;

  constructor(timeline) {
    this.timeline = timeline;
    const { height } = timeline.options;
    this.axis = Object.assign(element("canvas.sl-axis"), { track: { kind: "axis" } });
    this.overview = track("overview", 26, "overview");
    this.names = track("names", 18, "");
    this.wave = track("wave", SMALL_WAVE, "waveform");
    this.spectrogram = track("spectrogram", height, this.axis);
    this.ruler = track("ruler", 20, "");
    this.lit = track("lit", 14, "halo");
    this.lower = element("div");
    const handle = (edge) => Object.assign(element(`.sl-edge.sl-${edge}`), { track: { edge } });
    this.box = element(".sl-box", {}, ...EDGES.map(handle));
    this.shade = element(".sl-shade");
    this.cursor = element(".sl-cursor");
    this.playhead = element(".sl-playhead", { hidden: true });
    this.frame = element(".sl-frame", {}, this.box);
    this.spectrogram.row.append(this.frame);
    const over = element(".sl-over", {}, this.cursor, this.playhead);
    const under = element(".sl-over", {}, this.shade);
    const rows = [this.wave, this.spectrogram, this.ruler].map((each) => each.row);
    const stack = element(".sl-stack", {}, under, ...rows, this.lower, over);
    timeline.view.body.append(this.overview.row, this.names.row, stack);
    this.redraw = oncePerFrame(() => this.draw());
    this.enlarge(timeline.options.waveform);
  }

  /** Give the full height to the waveform, or else to the spectrogram. */
  enlarge(waveform) {
    const { timeline } = this;
    const full = timeline.view.model.get("options").height;
    const height = waveform ? SMALL_SPECTROGRAM : full;
    timeline.options = { ...timeline.options, waveform, height };
    this.wave.canvas.style.height = `${waveform ? full : SMALL_WAVE}px`;
    this.axis.style.height = this.spectrogram.canvas.style.height = `${height}px`;
  }

  measure() {
    this.width = this.spectrogram.canvas.clientWidth || this.width;
  }

  rebuild() {
    const { tape, contents, view } = this.timeline;
    view.empty(tape.names.length ? "" : 'No recordings yet. Run project.add("folder") first.');
    const names = tape.alphabets.map((each) => each.name);
    const staves = tape.alphabets.filter((each) => each.stave != null).reverse();
    const isKnown = [null, ...names, staves.length && STAVES].includes(this.alphabet);
    if (!isKnown) [this.alphabet] = names;
    // Staves lie as their bands do on the spectrogram, with the lowest at the bottom.
    const shown = [...tape.alphabets.filter((each) => each.stave == null), ...staves].filter(
      ({ name, stave }) => [null, name, stave != null && STAVES].includes(this.alphabet),
    );
    const shape = JSON.stringify([
      names,
      shown.map((it) => it.caption),
      contents.lanes.map((it) => [it.name, it.rows]),
    ]);
    if (shape !== this.#shape) {
      this.#shape = shape;
      this.ribbons = shown.map(({ name, caption, stave }) => {
        const text = stave == null ? name : caption.split(", ")[1].replace(" to ", "–");
        const made = track("ribbon", stave == null ? 20 : 16, text, { index: names.indexOf(name) });
        made.row.firstChild.title = caption;
        made.canvas.dataset.alphabet = name;
        return made;
      });
      this.lanes = contents.lanes.map(({ name, rows }, index) => {
        const made = track("lane", rows * ROW_HEIGHT, name, { index });
        made.canvas.dataset.lane = name;
        return made;
      });
      this.lower.replaceChildren(...[...this.ribbons, this.lit, ...this.lanes].map((it) => it.row));
    }
    this.measure();
    this.listeners.rebuild.forEach((listener) => listener());
    this.redraw();
  }

  draw() {
    const { timeline } = this;
    const { tape, view, contents } = timeline;
    if (!this.width || !tape?.names.length || view.signal.aborted) return;
    const recordings = visibleRecordings(timeline);
    drawOverview(this.overview.canvas, timeline);
    drawNames(this.names.canvas, timeline, recordings);
    const wave = drawWave(this.wave.canvas, timeline);
    if (timeline.options.waveform) drawEdges(wave, timeline);
    drawBoxes(drawSpectrogram(this.spectrogram.canvas, timeline, recordings), timeline);
    drawFrequencyAxis(this.axis, timeline.scale, view.theme);
    drawRuler(this.ruler.canvas, timeline, recordings);
    this.ribbons.forEach(({ canvas, index }) => drawRibbon(canvas, timeline, index));
    this.lit.row.hidden = !view.selection.halo.length;
    if (!this.lit.row.hidden) drawLit(this.lit.canvas, timeline);
    for (const { canvas, row, index } of this.lanes) {
      drawLane(canvas, timeline, contents.lanes[index]);
      row.classList.toggle("sl-current", contents.lanes[index].name === timeline.lane);
    }
    this.drawSelection();
    this.listeners.draw.forEach((listener) => listener());
    const [tile] = timeline.tiles;
    const isCurrent = tile?.start === timeline.start && tile.end === timeline.end;
    view.root.dataset.drawn = isCurrent ? `${tile.source} ${tile.start} ${tile.end}` : "";
  }

  drawSelection() {
    const { timeline } = this;
    const { span, band } = timeline.chosen;
    const place = timeline.tape.locate(span);
    this.box.hidden = this.shade.hidden = !place;
    this.mark(this.cursor, place ? null : timeline.cursor);
    if (!place) return;
    const [left, right] = place.map((second) => clamp(timeline.x(second), -20, this.width + 20));
    const across = { left: `${left}px`, width: `${Math.max(right - left, 1)}px` };
    const [down, up] = band?.map((it) => clamp(timeline.scale.share(it), -0.1, 1.1)) ?? [1, 0];
    Object.assign(this.shade.style, across);
    Object.assign(this.box.style, across, { top: `${100 * up}%`, height: `${100 * (down - up)}%` });
  }

  /** Put a vertical line at a second, or with null hide it. */
  mark(line, second) {
    line.hidden = second === null;
    if (second !== null) line.style.transform = `translateX(${this.timeline.x(second)}px)`;
  }
}
