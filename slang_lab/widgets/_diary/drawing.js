// The chart's picture. Only the rows in view are drawn, so a year costs no more than a week.

import { multiples, timeStep } from "../_base/axes.js";
import { surface } from "../_base/dom.js";
import { clock, counted, duration, elapsed } from "../_base/format.js";
import { inkOn } from "../_base/theme.js";
import { categoryColor, channels, css, mixed } from "../_parts/colors.js";
import { covered } from "./days.js";

export const SIZES = { left: 120, right: 64, axis: 24, hours: 58, text: 18, gap: 16, track: 7 };
export const SIGN = 6; // The radius of the ▶ on what a page can play.
const LANE_COLORS = ["ink", "accent", "glow", "good", "bad", "faint"];
const DIMMED = 0.84;

/** A place's or a lane's colour. Once the palette is used up, places get paler versions. */
export function colorOf({ hue, lane }, { colors }, theme) {
  if (lane !== undefined) return channels(theme[LANE_COLORS[lane % LANE_COLORS.length]]);
  const paler = 1 - 0.5 ** Math.floor(hue / colors.length);
  return mixed(categoryColor(colors, hue, theme), [235, 235, 235], paler);
}

export const total = (seconds) => (seconds ? duration(seconds) : "none");

class Painter {
  constructor(chart) {
    Object.assign(this, { chart, days: chart.days, theme: chart.view.theme });
    this.context = surface(chart.canvas);
    this.context.textBaseline = "middle";
    [this.left, this.right] = [SIZES.left, SIZES.left + chart.width];
    const colored = [...this.days.places, ...this.days.lanes];
    this.colors = new Map(colored.map((it) => [it, colorOf(it, this.days.overview, this.theme)]));
  }

  fill(color, x, y, width, height) {
    this.context.fillStyle = color;
    this.context.fillRect(x, y, width, height);
  }

  /** Fill from `left` to `right`, on whole pixels of the screen and within the plot. */
  bar(color, [left, right], y, height) {
    if (right < this.left || left > this.right) return;
    const snap = (x) => Math.round(x * devicePixelRatio) / devicePixelRatio;
    const [from, to] = [snap(Math.max(left, this.left)), snap(Math.min(right, this.right))];
    this.fill(color, from, y, Math.max(to - from, 1), height);
  }

  /** Write `text`, shortened to `room` pixels, or not at all if too little of it would fit. */
  write(text, x, y, { color = this.theme.faint, align = "left", bold = false, room = 1e4 } = {}) {
    const { context } = this;
    if (room < 24) return 0;
    context.font = `${bold ? 600 : 400} 11px ${this.theme.font}`;
    Object.assign(context, { fillStyle: color, textAlign: align });
    const width = context.measureText(text).width;
    const fitting = Math.floor((text.length * (room - 8)) / width);
    if (width > room && fitting < 3) return 0;
    // The names of sites and recorders often differ only at the end.
    const tail = bold ? Math.floor(fitting / 2) : 0;
    const shortened = `${text.slice(0, fitting - tail)}…${text.slice(text.length - tail)}`;
    context.fillText(width > room ? shortened : text, x, y);
    return Math.min(width, room);
  }

  tint(what) {
    const { focus } = this.chart;
    const isRival = focus && focus !== what && "hue" in focus === "hue" in what;
    return css(mixed(this.colors.get(what), channels(this.theme.panel), isRival ? DIMMED : 0));
  }

  ticks({ length }) {
    const [low, high] = this.chart.window.map((share) => share * length);
    const step = timeStep(Math.max(((high - low) * 64) / this.chart.width, 1));
    return multiples(step, low, high).map((at) => ({ at, step, x: this.chart.x(at / length) }));
  }

  axis(section, y) {
    this.fill(this.theme.paper, 0, y, this.right + SIZES.right, SIZES.axis);
    this.fill(this.theme.line, 0, y + SIZES.axis - 1, this.right + SIZES.right, 1);
    const middle = y + SIZES.axis / 2;
    this.write(section.title, 8, middle, {
      color: this.theme.ink,
      bold: true,
      room: this.left - 26,
    });
    for (const { at, step, x } of this.ticks(section)) {
      const text = section.clocked ? clock(at).slice(0, step < 60 ? 8 : 5) : elapsed(at);
      if (x < this.right - 18) this.write(text, x, middle, { align: "center" });
    }
    const what = this.chart.focus?.name ?? "recorded";
    this.write(what, this.right + SIZES.right - 8, middle, { align: "right", room: SIZES.right });
  }

  row(row, ticks) {
    const { focus, roomy } = this.chart;
    if (row.skipped) {
      const y = row.y - SIZES.gap / 2 - (roomy ? 8 : 3);
      this.write(`${counted(row.skipped, "day")} with no recording`, this.left, y + 1);
    }
    for (const band of row.bands) {
      if (band.kind === "scenes") {
        this.bar(this.theme.panel, [this.left, this.right], band.y, band.height);
        ticks.forEach(({ x }) => this.bar(this.theme.line, [x, x], band.y, band.height));
        const middle = band.y + band.height / 2;
        const own = row.lanes[focus?.lane] ?? row.scenes.filter(({ span }) => span.place === focus);
        const [color, x] = [this.theme.ink, this.right + SIZES.right - 8];
        this.write(row.title, 8, middle, { color, bold: true, room: this.left - 10 });
        this.write(total(covered(focus ? own : row.runs)), x, middle, { color, align: "right" });
      }
      this[band.kind](band, row);
      if (this.days.isPartial) this.signs(band);
      const chosen = band.marks.filter(({ span }) => span && span === this.chart.chosen);
      chosen.forEach((mark) => this.outline(this.chart.sides(mark), band));
    }
  }

  signs({ kind, marks, y, height }) {
    const { context, theme } = this;
    const middle = kind === "scenes" ? y + height - SIGN - 1 : y + height / 2;
    let last = -Infinity;
    for (const mark of marks.filter(({ span }) => span?.audible)) {
      const [left, right] = this.chart.sides(mark);
      const x = (left + right) / 2;
      if (x < Math.max(this.left, last + 2 * SIGN) || x > this.right) continue;
      last = x;
      context.fillStyle = theme.ink;
      context.beginPath();
      context.arc(x, middle, SIGN, 0, 2 * Math.PI);
      context.fill();
      context.fillStyle = theme.paper;
      context.fill(new Path2D(`M${x - 2} ${middle - 3}l5.5 3l-5.5 3z`));
    }
  }

  outline([left, right], { y, height }) {
    const [from, to] = [Math.max(left, this.left), Math.min(right, this.right)];
    if (to < from) return;
    for (const [strokeStyle, lineWidth] of [
      [this.theme.paper, 4],
      [this.theme.ink, 2],
    ]) {
      Object.assign(this.context, { strokeStyle, lineWidth });
      this.context.strokeRect(Math.round(from) - 1, y - 1, Math.round(to - from) + 2, height + 2);
    }
  }

  scenes({ marks, y, height }) {
    const { scene } = this.days.overview.scenes;
    const stays = [];
    for (const mark of marks) {
      const [sides, { place, index, inferred }] = [this.chart.sides(mark), mark.span];
      const last = stays.at(-1);
      if (last?.number === scene[index] && last.inferred === inferred) last.sides[1] = sides[1];
      else stays.push({ number: scene[index], place, sides, inferred });
    }
    for (const { place, sides, inferred } of stays) {
      // A name that nobody gave to this scene gets a lower bar, and a question mark.
      const inset = inferred ? height / 5 : 0;
      this.bar(this.tint(place), sides, y + inset, height - 2 * inset);
      if (this.chart.focus?.visits && this.chart.focus !== place) continue;
      const left = Math.max(sides[0], this.left) + 5;
      const room = Math.min(sides[1], this.right) - left - 3;
      const color = inkOn(...this.colors.get(place));
      const name = inferred ? `${place.name}?` : place.name;
      if (room > 40) this.write(name, left, y + height / 2, { color, room });
    }
  }

  /** When the recorder really ran, however widely its sound is drawn. */
  track({ y }, { runs, section }) {
    for (const { from, to } of runs) {
      const [left, right] = this.chart.sides({ from, to }, section);
      this.bar(this.theme.ink, [left, Math.max(right, left + 2)], y + 2, 2);
    }
  }

  lane({ marks, y, height, lane: at }) {
    const lane = this.days.lanes[at];
    const [color, inset] = [this.tint(lane), this.chart.roomy ? 2 : 0];
    this.bar(this.theme.panel, [this.left, this.right], y + inset, height - 1 - inset);
    if (this.chart.roomy) this.write(lane.name, 8, y + height / 2 + 1, { room: this.left - 14 });
    // Within a pixel, the strength of the colour is the share of the time that is covered.
    const cover = new Float32Array(Math.ceil(this.chart.width));
    for (const mark of marks) {
      const [left, right] = this.chart.sides(mark).map((x) => x - this.left);
      const last = Math.min(right, cover.length - 1);
      for (let x = Math.max(Math.floor(left), 0); x <= last; x += 1) {
        cover[x] += Math.min(right, x + 1) - Math.max(left, x) + 1e-6;
      }
    }
    cover.forEach((share, x) => {
      this.context.globalAlpha = Math.min(0.3 + 0.7 * share, 1);
      if (share) this.fill(color, this.left + x, y + inset, 1, height - 1 - inset);
    });
    this.context.globalAlpha = 1;
  }

  calendar({ marks, y }, { section }) {
    if (this.chart.roomy) this.write("calendar", 8, y + SIZES.text / 2 - 1);
    marks.forEach((mark, at) => {
      const [[left, right], top] = [this.chart.sides(mark, section), y + mark.level * SIZES.text];
      if (right < this.left) return;
      this.bar(css(channels(this.theme.accent), 0.2), [left, right], top, SIZES.text - 2);
      this.bar(this.theme.accent, [left, left + 2], top, SIZES.text - 2);
      const next = marks.slice(at + 1).find(({ level }) => level === mark.level);
      this.caption(mark, mark.entry.label, left, next && this.chart.sides(next, section)[0], top);
    });
  }

  notes({ marks, y }) {
    if (this.chart.roomy) this.write("notes", 8, y + SIZES.text / 2);
    marks.forEach((mark, at) => {
      const [left, right] = this.chart.sides(mark);
      mark.textEnd = null;
      if (right < this.left) return;
      this.bar(this.theme.glow, [left - 1, left + 1], y + 2, SIZES.text - 3);
      this.bar(this.theme.glow, [left, right], y + SIZES.text - 2, 1);
      const next = marks[at + 1] && this.chart.sides(marks[at + 1])[0];
      this.caption(mark, mark.span.label, left, next, y + 1);
    });
  }

  /** Text that runs on from a mark until the next one, and can be pointed at. */
  caption(mark, text, left, next, y) {
    const x = Math.max(left, this.left) + 5;
    const room = Math.min(next ?? Infinity, this.right) - x - 3;
    const width = this.write(text, x, y + SIZES.text / 2 - 1, { color: this.theme.ink, room });
    mark.textEnd = width ? x + width : null;
  }

  /** What share of each hour of the day, over all days, a place or a lane takes. */
  hours(y) {
    const { focus } = this.chart;
    const [shown, height] = [focus ? [focus] : this.days.places, SIZES.hours - 16];
    const most = focus ? Math.max(...focus.hours) || 1 : 1;
    this.fill(this.theme.paper, 0, y, this.right + SIZES.right, SIZES.hours);
    this.fill(this.theme.line, 0, y, this.right + SIZES.right, 1);
    this.write("By hour of the day", 8, y + SIZES.hours / 2);
    const percent = `${Number((100 * most).toPrecision(3))}%`;
    this.write(percent, this.right + SIZES.right - 8, y + 13, { align: "right" });
    for (let hour = 0; hour < 24; hour += 1) {
      const sides = [this.chart.x(hour / 24), this.chart.x((hour + 1) / 24) - 2];
      let top = y + 8 + height;
      this.bar(this.theme.panel, sides, y + 8, height);
      for (const each of shown) {
        const tall = (each.hours[hour] / most) * height;
        this.bar(this.tint(each), sides, (top -= tall), tall);
      }
    }
  }
}

export function draw(chart) {
  const [painter, top] = [new Painter(chart), chart.root.scrollTop];
  const inView = ({ y, bottom }) => bottom > top && y - SIZES.gap < top + chart.height;
  painter.context.translate(0, -top);
  for (const section of chart.days.sections.filter(inView)) {
    const ticks = painter.ticks(section);
    section.rows.filter(inView).forEach((row) => painter.row(row, ticks));
    painter.axis(section, Math.min(Math.max(section.y, top), section.bottom - SIZES.axis));
  }
  if (chart.footer) painter.hours(top + chart.height - chart.footer);
}
