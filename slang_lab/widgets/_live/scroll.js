// The scrolling spectrogram, with the snips under it and the marks on it.

import { element, oncePerFrame, surface } from "../_base/dom.js";
import { frequency } from "../_base/format.js";
import { paint } from "../_base/picture.js";
import { rgb } from "../_base/theme.js";

const RIBBON = 14;
const LEAST_RANGE = 70; // In the steps of a level: about 40 dB.
const WRITTEN_RUNS = 80;

export class Scroll {
  canvas = element("canvas.sl-scroll");
  transcript = element(".sl-transcript", { "aria-label": "The latest snips" }, element("span"));
  #stream = null;
  #levels = null;
  #snips = null;

  /** `scene()` gives `{ graph, marks }`, each mark `{ start, end, color, label? }`. */
  constructor(view, scene) {
    Object.assign(this, { view, scene });
    view.on("theme", this.redraw);
    view.on("resize", this.redraw);
  }

  add(stream) {
    const { levels, snips, columns, key } = stream;
    if (key !== this.#stream?.key) this.#levels = this.#snips = null;
    this.#stream = stream;
    if (levels) {
      const [count, bands] = levels.shape;
      this.#levels ??= Object.assign(new Uint8Array(bands * columns), { shape: [bands, columns] });
      this.#levels.copyWithin(0, count);
      levels.forEach((level, at) => {
        const row = bands - 1 - (at % bands);
        this.#levels[(row + 1) * columns - count + Math.floor(at / bands)] = level;
      });
    }
    if (snips) this.#snips = [...(this.#snips ?? []), ...snips].slice(-columns);
    this.redraw();
  }

  #contrast() {
    const [counts, levels] = [new Uint32Array(256), this.#levels];
    for (let at = 0; at < levels.length; at += 1) counts[levels[at]] += 1;
    let left = 0.4 * (levels.length - counts[0]);
    const floor = counts.findIndex((count, level) => level && (left -= count) <= 0);
    return { floor, ceiling: Math.max(counts.findLastIndex(Boolean), floor + LEAST_RANGE) };
  }

  redraw = oncePerFrame(() => {
    const { canvas, view } = this;
    const scene = this.#levels && this.scene();
    const graph = this.#snips && scene.graph;
    // Before the canvas is measured, so that the page is laid out once.
    if (graph) this.#transcribe(graph);
    const context = surface(canvas);
    if (!scene) return;
    const [width, height] = [canvas.clientWidth, canvas.clientHeight - RIBBON];
    const picture = paint({ levels: this.#levels, ...this.#contrast() }, view.theme);
    context.drawImage(picture, 0, 0, width, height);
    context.font = `11px ${view.theme.font}`;
    scene.marks.forEach((mark) => this.#mark(context, mark, width, height));
    context.fillStyle = view.theme.faint;
    const heights = [height - 4, height / 2 + 4, 12];
    this.#stream.band.forEach((hertz, at) => context.fillText(frequency(hertz), 4, heights[at]));
    if (graph) this.#ribbon(context, graph, width, height);
  });

  #mark(context, { start, end, color, label }, width, height) {
    const { edge, hop, columns } = this.#stream;
    const [left, right] = [start, end].map((at) => width * (1 - (edge - at) / (hop * columns)));
    if (right < 0) return;
    Object.assign(context, { fillStyle: color, globalAlpha: 0.15 });
    context.fillRect(left, 0, right - left, height);
    context.globalAlpha = 1;
    context.fillRect(left, 0, Math.max(right - left, 2), 3);
    if (label) context.fillText(label, Math.max(left, 0) + 2, 15);
  }

  #ribbon(context, { colors }, width, y) {
    const [snips, step] = [this.#snips, width / this.#stream.columns];
    snips.forEach((snip, at) => {
      if (snip !== snips[at - 1]) context.fillStyle = rgb(colors, snip);
      context.fillRect(width - (snips.length - at) * step, y, step + 1, RIBBON);
    });
  }

  #transcribe({ letters }) {
    const snips = this.#snips;
    const runs = snips.filter((snip, at) => snip !== snips[at - 1]).slice(-WRITTEN_RUNS);
    this.transcript.firstChild.textContent = runs.map((snip) => letters[snip]).join(" ");
    this.canvas.dataset.frames = this.#stream.stop;
  }
}
