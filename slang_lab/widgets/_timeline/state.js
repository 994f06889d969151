// What the timeline shows, and the pictures that it has of it.

import { FrequencyScale } from "../_base/axes.js";
import { newestOnly } from "../_base/channel.js";
import { clamp } from "../_base/dom.js";
import { placeOf } from "../_base/spans.js";
import { legible } from "../_base/theme.js";
import { Tape } from "./tape.js";

export const ANNOTATIONS = "annotations";
export const REVIEWED = "reviewed";
const KEPT_TILES = 4;
const STEADY_DECIBELS = 4;

export class Timeline {
  start = 0;
  end = 0;
  /** The width of the picture that was last asked for. */
  columns = 0;
  window = null;
  showsClock = true;
  /** The share of the colour range that is given up to hide the background. */
  shift = 0;
  /** The newest first. Older ones fill in while a pan or zoom waits for its own. */
  tiles = [];
  overview = null;
  /** The span of a lane that is selected, with its `lane`. */
  active = null;
  /** The lane that next and previous step through. */
  lane = ANNOTATIONS;
  /** `{ span, band }` while one is being dragged. */
  draft = null;
  /** The second from which Space plays when nothing is selected. */
  cursor = null;

  constructor(view) {
    this.view = view;
    this.options = view.model.get("options");
    this.fetch = newestOnly(() => this.#fetch());
    this.reload = newestOnly(() => this.#reload());
  }

  get length() {
    return this.end - this.start;
  }

  get chosen() {
    return this.draft ?? this.view.selection;
  }

  get middle() {
    return this.start + this.length / 2;
  }

  x(second) {
    return ((second - this.start) / this.length) * this.display.width;
  }

  second(x) {
    return this.start + (x / this.display.width) * this.length;
  }

  color(label) {
    const { colored, colors } = this.contents;
    const index = colored.indexOf(label);
    return index < 0 ? "#8a919c" : legible(colors[index], this.view.theme);
  }

  async #reload() {
    const contents = await this.view.request("contents", { known: this.tape?.key });
    this.contents = contents;
    if (contents.tape) this.#adopt(new Tape(contents.tape));
    if (!contents.lanes.some((each) => each.name === this.lane)) this.lane = ANNOTATIONS;
    this.display.rebuild();
    await this.fetch();
    if (contents.tape) await this.#fetchOverview();
  }

  #adopt(tape) {
    const before = this.tape?.names.length ? this.tape : null;
    const place = before?.span(before.at(this.middle), this.start, this.end);
    const sawAll = !before || this.length >= before.length;
    Object.assign(this, { tape, tiles: [], overview: null, cursor: null });
    const high = Math.min(tape.learned_high ?? Infinity, tape.highest);
    this.usualBand = this.options.band ?? [0, high];
    this.scale = new FrequencyScale(...this.usualBand, this.scale?.mel);
    const wanted = before ? !sawAll && place : this.view.model.get("place");
    [this.start, this.end] = tape.locate(wanted) ?? [0, tape.length];
  }

  async #fetch() {
    const { start, end, scale, tape, window } = this;
    const columns = this.display.width;
    if (!columns || !tape.names.length) return;
    this.columns = columns;
    const rows = [scale.low, scale.high, this.options.height, scale.mel];
    const tile = await this.view.request("tile", { start, end, columns, rows, window });
    if (tape !== this.tape) return;
    this.#steady(Object.assign(tile, { start, end, scale }));
    this.tiles = [tile, ...this.tiles.filter((old) => old.scale.mel === scale.mel)];
    this.tiles.splice(KEPT_TILES);
    this.display.draw();
  }

  /** Keep the contrast through small changes, so that panning does not flicker. */
  #steady(tile) {
    const [last] = this.tiles;
    if (!last) return;
    const before = (key) => last[key] + 2 * (last.zero - tile.zero);
    const isNear = (key) => Math.abs(before(key) - tile[key]) < 2 * STEADY_DECIBELS;
    if (isNear("floor") && isNear("ceiling")) {
      Object.assign(tile, { floor: before("floor"), ceiling: before("ceiling") });
    }
  }

  async #fetchOverview() {
    const { tape } = this;
    if (!tape.names.length) return;
    const scale = new FrequencyScale(...this.usualBand);
    const whole = { start: 0, end: tape.length };
    const same = this.tiles.find((each) => each.end - each.start === tape.length);
    const asked = { ...whole, columns: 1000, rows: [...this.usualBand, 96], is_overview: true };
    this.overview = same ?? { ...(await this.view.request("tile", asked)), ...whole, scale };
    this.display.redraw();
  }

  changed() {
    this.display.redraw();
    this.view.attempt(this.fetch);
  }

  show(start, end) {
    const shortest = Math.min(Math.max(0.002, 16 / this.tape.highest), this.tape.length);
    const length = clamp(end - start, shortest, this.tape.length);
    this.start = clamp((start + end - length) / 2, 0, this.tape.length - length);
    this.end = this.start + length;
    this.changed();
  }

  pan(seconds) {
    this.show(this.start + seconds, this.end + seconds);
  }

  zoom(factor, around = this.#focus()) {
    const shortest = Math.max(0.002, 16 / this.tape.highest);
    const by = Math.max(factor, shortest / this.length);
    this.show(around - (around - this.start) * by, around + (this.end - around) * by);
  }

  #focus() {
    const [first, last] = this.tape.locate(this.chosen.span) ?? [this.cursor, this.cursor];
    const second = first === null ? NaN : (first + last) / 2;
    return second >= this.start && second <= this.end ? second : this.middle;
  }

  showBand(low, high, mel = this.scale.mel) {
    const highest = Math.max(this.tape.highest, this.usualBand[1]);
    const width = clamp(high - low, highest / 500, highest);
    const bottom = clamp(low, 0, highest - width);
    this.scale = new FrequencyScale(bottom, bottom + width, mel);
    this.changed();
  }

  zoomBand(factor, around = this.scale.low) {
    const { low, high } = this.scale;
    this.showBand(around - (around - low) * factor, around + (high - around) * factor);
  }

  /** Bring a span into view, keeping the zoom if that shows it well. */
  reveal(span, { closely = false } = {}) {
    const place = this.tape.locate(span);
    if (!place) return;
    const [first, last] = place;
    const share = (last - first) / this.length;
    const fits = !closely && share < 0.9 && (share > 0.01 || this.length < 5);
    if (fits && first >= this.start && last <= this.end) return;
    const length = fits ? this.length : (last - first || 0.2) * (closely ? 1.3 : 6);
    const [offset, end] = this.tape.bounds(this.tape.places.get(span.recording));
    const shown = Math.min(length, end - offset);
    const start = clamp((first + last - shown) / 2, offset, end - shown);
    this.show(start, start + shown);
  }

  showRecording(index) {
    this.show(...this.tape.bounds(clamp(index, 0, this.tape.names.length - 1)));
  }

  /** Select a span, which is `item` if it belongs to a lane. */
  select(span, band = null, item = null) {
    Object.assign(this, { active: item, draft: null, lane: item?.lane ?? this.lane });
    if (this.tape.names.length) this.view.select({ span, band });
    this.display.redraw();
  }

  pick(lane, item) {
    const { low, high } = item;
    const whole = low == null && high == null;
    const band = whole ? null : [low ?? 0, high ?? this.tape.highest];
    this.select(placeOf(item), band, { ...item, lane });
  }
}
