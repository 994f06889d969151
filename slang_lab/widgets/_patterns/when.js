// When a pattern happens: a histogram over the clock, or over the recordings end to end.

import { multiples, timeStep } from "../_base/axes.js";
import { element, pointAt, surface } from "../_base/dom.js";
import { clock, counted, date, elapsed } from "../_base/format.js";

const AXIS = 17;
const DAY = 86400;

export class When {
  root = element("canvas.sl-when", { role: "img", "aria-label": "When the pattern happens" });

  /** `choose(bin)` is told of a click on a bar, or with null of one beside the bars. */
  constructor(view, axis, choose) {
    Object.assign(this, { view, axis });
    const binAt = (event) =>
      Math.floor((pointAt(event, this.root).x / this.root.clientWidth) * this.counts.length);
    this.root.onclick = (event) => choose(this.counts[binAt(event)] ? binAt(event) : null);
    this.root.onpointermove = (event) => (this.root.title = this.told(binAt(event)));
    view.on("theme", () => this.draw());
    view.on("resize", () => this.draw());
  }

  told(bin) {
    const { start, end } = this.axis;
    const from = start + (bin / this.counts.length) * (end - start);
    const time = this.axis.clock ? `${date(from)} ${clock(from)}` : elapsed(from);
    return `${counted(this.counts[bin] ?? 0, "occurrence")} from ${time}`;
  }

  #tick(seconds, step) {
    if (!this.axis.clock) return elapsed(seconds, step < 1 ? 1 : 0);
    return seconds % DAY
      ? clock(seconds, step < 1 ? 1 : 0).slice(0, step < 60 ? 10 : 5)
      : date(seconds);
  }

  draw(shown = {}) {
    const { counts, marked } = Object.assign(this, shown);
    if (!counts) return;
    const { theme } = this.view;
    const { start, end } = this.axis;
    const [width, floor] = [this.root.clientWidth, this.root.clientHeight - AXIS];
    const [context, most, bar] = [surface(this.root), Math.max(...counts), width / counts.length];
    counts.forEach((count, bin) => {
      const height = count && Math.max(((floor - 2) * count) / most, 2);
      context.fillStyle = bin === marked ? theme.glow : theme.accent;
      context.fillRect(bin * bar + 0.5, floor - height, bar - 1, height);
    });
    Object.assign(context, {
      fillStyle: theme.faint,
      font: `11px ${theme.font}`,
      textAlign: "center",
    });
    context.fillRect(0, floor, width, 1);
    const step = timeStep((90 * (end - start)) / Math.max(width, 1));
    for (const seconds of multiples(step, start, end)) {
      const [x, text] = [(width * (seconds - start)) / (end - start), this.#tick(seconds, step)];
      const half = context.measureText(text).width / 2;
      context.fillRect(x, floor, 1, 4);
      context.fillText(text, Math.min(Math.max(x, half), width - half), floor + 15);
    }
  }
}
