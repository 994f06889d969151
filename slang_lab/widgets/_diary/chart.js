// Where everything lies on the chart: rows down the page, and time across it.

import { clamp, element, oncePerFrame } from "../_base/dom.js";
import { draw, SIGN, SIZES } from "./drawing.js";

const MOST_HEIGHT = 480;
const WIDEST = 48; // Pixels to which a short recording is widened.
const LEAST_SHARE = 10 / 86400;
const REACH = 4;

export class Chart {
  /** The shares of a row that are in view. */
  window = null;
  widens = true;
  /** The place or lane whose totals are shown, and the span that is chosen. */
  focus = null;
  chosen = null;

  constructor(view) {
    this.view = view;
    this.canvas = element("canvas", { role: "img", "aria-label": "Days against clock time" });
    this.paper = element("div", {}, this.canvas);
    this.redraw = oncePerFrame(() => this.days && this.root.clientWidth && draw(this));
    this.root = element(".sl-chart", { onscroll: this.redraw }, this.paper);
    view.on("theme", this.redraw);
    view.on("resize", this.redraw);
  }

  /** Give each row its `y` and its `bands`: { kind, y, height, marks }. */
  show(days) {
    this.days = days;
    this.roomy = days.rows.length <= 4;
    let y = 0;
    for (const section of days.sections) {
      section.y = y;
      y += SIZES.axis;
      section.rows.forEach((row, at) => {
        row.skipped = at && row.number - section.rows[at - 1].number - 1;
        row.y = y += (row.skipped ? SIZES.gap : 0) + (this.roomy ? 8 : 3);
        row.bands = this.#bands(row);
        for (const band of row.bands) [band.y, y] = [y, y + band.height];
        row.bottom = y += this.roomy ? 8 : 2;
      });
      section.bottom = y;
    }
    this.footer = days.sections.some(({ clocked }) => clocked) ? SIZES.hours : 0;
    this.height = Math.min(y + this.footer, MOST_HEIGHT);
    this.paper.style.height = `${y + this.footer}px`;
    this.root.style.height = this.canvas.style.height = `${this.height}px`;
    if (this.window) this.redraw();
    else this.zoomOut();
  }

  #bands(row) {
    const [scenes, lane] = this.roomy ? [52, 15] : [24, this.days.isPartial ? 2 * SIGN + 1 : 5];
    return [
      { kind: "calendar", height: row.levels * SIZES.text, marks: row.entries },
      { kind: "scenes", height: scenes, marks: row.scenes },
      { kind: "track", height: SIZES.track, marks: [] },
      ...row.lanes.map((marks, at) => ({ kind: "lane", height: lane, marks, lane: at })),
      { kind: "notes", height: row.notes.length && SIZES.text, marks: row.notes },
    ].filter(({ height }) => height);
  }

  get width() {
    return Math.max(this.root.clientWidth - SIZES.left - SIZES.right, 1);
  }

  /** Where a share of a row lies. */
  x(share) {
    const [low, high] = this.window;
    return SIZES.left + ((share - low) / (high - low)) * this.width;
  }

  share(x) {
    const [low, high] = this.window;
    return low + ((x - SIZES.left) / this.width) * (high - low);
  }

  /** The left and right of a mark. Short runs are widened into the gaps that follow them. */
  sides({ run, from, to }, section = run.row.section) {
    const x = (second) => this.x(second / section.length);
    if (!run || !this.widens) return [x(from), x(to)];
    const [left, room] = [x(run.from), x(run.from + run.room) - x(run.from)];
    const wanted = Math.min(room > 4 ? room - 1 : room, WIDEST);
    const perSecond = Math.max(wanted, x(run.to) - left) / (run.to - run.from || 1);
    return [left + (from - run.from) * perSecond, left + (to - run.from) * perSecond];
  }

  /** The mark at or near a point of the canvas, with the `second` of its recording there. */
  markAt({ x, y }) {
    const inside = x >= SIZES.left && x <= SIZES.left + this.width;
    if (!inside || y < SIZES.axis || y > this.height - this.footer) return null;
    const down = y + this.root.scrollTop;
    const row = this.days.rows.find((each) => down >= each.y && down < each.bottom);
    const band = row?.bands.find((each) => down >= each.y && down < each.y + each.height);
    let [best, nearest] = [null, REACH];
    for (const mark of band?.marks ?? []) {
      if (mark.entry && mark.level !== Math.floor((down - band.y) / SIZES.text)) continue;
      const [left, right] = this.sides(mark, row.section);
      const away = Math.max(left - x, x - Math.max(right, mark.textEnd ?? right), 0);
      const along = clamp((x - left) / (right - left || 1), 0, 1) * (mark.to - mark.from);
      // The ▶ on a short span is wider than the span, and hides its neighbours.
      const onSign = this.days.isPartial && mark.span?.audible && Math.abs(x - (left + right) / 2) < SIGN;
      const distance = onSign ? Math.abs(x - (left + right) / 2) - SIGN : away;
      if (distance <= nearest) [best, nearest] = [{ ...mark, along }, distance];
    }
    if (!best?.span) return best;
    return {
      ...best,
      second: best.span.start + row.origin + best.from + best.along - best.span.at,
    };
  }

  #look(low, length) {
    const start = clamp(low, 0, 1 - length);
    this.window = [start, start + length];
    this.redraw();
  }

  zoom(factor, share = this.#middle()) {
    const [low, high] = this.window;
    const length = clamp((high - low) * factor, LEAST_SHARE, 1);
    this.#look(share - ((share - low) / (high - low)) * length, length);
  }

  #middle() {
    const mark = this.chosen?.mark;
    const chosen = mark && (mark.from + mark.to) / 2 / mark.run.row.section.length;
    const [low, high] = this.window;
    return chosen > low && chosen < high ? chosen : (low + high) / 2;
  }

  zoomOut() {
    const [low, high] = this.days.extent;
    const length = high - low > 0.7 ? 1 : Math.max((high - low) * 1.04, LEAST_SHARE);
    this.#look((low + high - length) / 2, length);
  }

  pan(pixels) {
    this.#look(this.share(SIZES.left + pixels), this.window[1] - this.window[0]);
  }

  choose(span) {
    this.chosen = span;
    this.redraw();
  }

  reveal({ mark }) {
    const [left, right] = this.sides(mark);
    if (right < SIZES.left || left > SIZES.left + this.width) {
      this.pan(left - SIZES.left - this.width / 4);
    }
    const { y, bottom } = mark.run.row;
    const least = bottom - this.height + this.footer;
    this.root.scrollTop = clamp(this.root.scrollTop, least, y - SIZES.axis);
  }
}
