// The mouse: clicks, drags and the wheel.

import { clamp, pointAt } from "../_base/dom.js";
import { barAt, boxAt, cutOf } from "./lanes.js";
import { snipAt } from "./tracks.js";

const CLICK_SLACK = 3;
const FLAT = 14; // A drag that rises less than this takes every frequency.

export class Pointer {
  constructor(timeline, transport, editor, onhover) {
    Object.assign(this, { timeline, transport, editor, view: timeline.view });
    const { body } = this.view;
    body.addEventListener("pointerdown", (event) => this.#press(event));
    // The press moves the focus itself. JupyterLab would scroll the cell under the pointer.
    body.addEventListener("mousedown", (event) => {
      event.preventDefault();
      event.stopPropagation();
    });
    body.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    body.addEventListener("pointermove", (event) => onhover(this.#hovered(event)));
    body.addEventListener("pointerleave", () => onhover(null));
  }

  /** A pointer event in pixels of the spectrogram, in seconds and in hertz. */
  #place(event) {
    const { display, scale, options } = this.timeline;
    const { x, y } = pointAt(event, display.spectrogram.canvas);
    const hertz = scale.hertz(clamp(y / options.height, 0, 1));
    return { x, y, second: this.timeline.second(clamp(x, 0, display.width)), hertz };
  }

  #hovered(event) {
    const { timeline } = this;
    const { kind, index } = event.target.track ?? {};
    if (!kind || kind === "axis" || !timeline.tape) return null;
    const { second, hertz, x } = this.#place(event);
    if (kind === "overview") return { second: (x / timeline.display.width) * timeline.tape.length };
    if (kind === "ribbon") {
      return { second, snip: timeline.tape.alphabets[index].letters[snipAt(timeline, index, x)] };
    }
    if (kind !== "lane") return { second, hertz: kind === "spectrogram" ? hertz : undefined };
    const bar = barAt(timeline, timeline.contents.lanes[index], pointAt(event, event.target));
    return { second, item: bar?.item };
  }

  #press(event) {
    const { track } = event.target;
    if (!track || event.button > 1 || !this.timeline.tape) return;
    this.view.focus();
    const from = this.#place(event);
    const gesture = event.button === 1 ? this.#panning(from) : this.#gesture(event, track, from);
    const { body } = this.view;
    const listening = new AbortController();
    const listen = (name, listener) => body.addEventListener(name, listener, listening);
    let moved = false;
    body.setPointerCapture(event.pointerId);
    listen("pointermove", (move) => {
      const to = this.#place(move);
      moved ||= Math.hypot(to.x - from.x, to.y - from.y) > CLICK_SLACK;
      if (moved) gesture.drag?.(to);
    });
    listen("pointerup", () => this.view.attempt(() => (moved ? gesture.drop : gesture.click)?.()));
    listen("lostpointercapture", () => {
      listening.abort();
      this.timeline.draft = null;
      this.timeline.display.redraw();
    });
  }

  #gesture(event, { kind, edge, index }, from) {
    const { timeline } = this;
    if (edge) return this.#resizing(edge, from);
    if (kind === "overview") return this.#scrubbing(from);
    if (kind === "axis") return this.#sliding(from);
    if (kind === "ruler") return { ...this.#panning(from), click: () => this.#playFrom(from) };
    if (kind === "names") {
      const click = () => timeline.showRecording(timeline.tape.at(from.second));
      return { ...this.#panning(from), click };
    }
    const clicks = {
      spectrogram: () => this.#clickSpectrogram(from),
      ribbon: () => this.#clickRibbon(index, from),
      lane: () => this.#clickLane(timeline.contents.lanes[index], pointAt(event, event.target)),
    };
    const click = clicks[kind] ?? (() => this.#playFrom(from));
    return { ...this.#selecting(from, kind === "spectrogram"), click };
  }

  #panning(from) {
    const { timeline } = this;
    const { start, length } = timeline;
    const drag = ({ x }) => {
      const moved = start - ((x - from.x) / timeline.display.width) * length;
      timeline.show(moved, moved + length);
    };
    return { drag };
  }

  #scrubbing(from) {
    const { timeline } = this;
    const drag = ({ x }) => {
      timeline.pan((x / timeline.display.width) * timeline.tape.length - timeline.middle);
    };
    return { drag, click: () => drag(from) };
  }

  #sliding(from) {
    const { timeline } = this;
    const { low, high } = timeline.scale;
    const drag = ({ y }) => {
      const by = ((y - from.y) / timeline.options.height) * (high - low);
      timeline.showBand(low + by, high + by);
    };
    return { drag, click: () => timeline.showBand(...timeline.usualBand) };
  }

  #draft(index, seconds, hertz) {
    const { tape, display } = this.timeline;
    const band = hertz?.map((it) => Number(Math.min(it, tape.rates[index] / 2).toFixed(1)));
    const span = tape.span(index, ...seconds);
    this.timeline.draft = { span, band: band?.sort((a, b) => a - b) ?? null };
    display.redraw();
  }

  #selecting(from, mayBox) {
    const { timeline } = this;
    const index = timeline.tape.at(from.second);
    const drag = (to) => {
      const isBox = mayBox && Math.abs(to.y - from.y) > FLAT;
      this.#draft(index, [from.second, to.second], isBox ? [from.hertz, to.hertz] : null);
    };
    return { drag, drop: () => timeline.select(timeline.draft.span, timeline.draft.band) };
  }

  #resizing(edge, from) {
    const { timeline } = this;
    const { span, band } = timeline.chosen;
    const index = timeline.tape.places.get(span.recording);
    const [first, last] = timeline.tape.locate(span);
    const [low, high] = band ?? [0, timeline.tape.rates[index] / 2];
    const drag = ({ second, hertz }) => {
      const pull = (side, value, otherwise) => (edge.includes(side) ? value : otherwise);
      const by = second - from.second;
      const limits =
        band || /[ns]/.test(edge) ? [pull("s", hertz, low), pull("n", hertz, high)] : null;
      this.#draft(index, [first + pull("w", by, 0), last + pull("e", by, 0)], limits);
    };
    const drop = () => this.editor.resize(timeline.draft.span, timeline.draft.band);
    return { drag, drop, click: () => this.transport.play() };
  }

  #playFrom({ second }) {
    this.timeline.cursor = second;
    // The sound is asked for before the kernel hears of the selection, so that it starts sooner.
    this.timeline.draft = { span: null };
    this.transport.play();
    this.timeline.select(null);
  }

  #pickAndPlay(lane, item) {
    this.timeline.pick(lane, item);
    this.transport.play();
  }

  #clickSpectrogram(at) {
    const { timeline } = this;
    const [first, last] = timeline.tape.locate(timeline.chosen.span) ?? [];
    const box = boxAt(timeline, at);
    if (box) this.#pickAndPlay(timeline.contents.lanes[0].name, box.item);
    else if (at.second >= first && at.second <= last) this.transport.play();
    else this.#playFrom(at);
  }

  #clickRibbon(index, { x }) {
    const snip = snipAt(this.timeline, index, x);
    const { name } = this.timeline.tape.alphabets[index];
    const { alphabet, snips } = this.view.selection;
    const again = alphabet === name && snips.length === 1 && snips[0] === snip;
    if (snip >= 0) this.view.select({ alphabet: name, snips: again ? [] : [snip] });
  }

  async #clickLane(lane, at) {
    const { timeline } = this;
    timeline.lane = lane.name;
    const bar = barAt(timeline, lane, at);
    if (bar) this.#pickAndPlay(lane.name, bar.item);
    else if (cutOf(timeline, lane.name)?.counts) {
      if (await this.editor.step(1, timeline.second(at.x - 1))) this.transport.play();
    }
  }

  #wheel(event) {
    const { timeline, view } = this;
    const sideways = event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY);
    // Until the view has the focus, the plain wheel scrolls the notebook.
    const wanted = event.ctrlKey || event.metaKey || sideways || view.root.matches(":focus-within");
    if (!wanted || !timeline.tape) return;
    event.preventDefault();
    const pixels =
      (sideways ? event.deltaX || event.deltaY : event.deltaY) * (event.deltaMode ? 30 : 1);
    // A pinch arrives as small steps with Ctrl held.
    const factor = Math.exp(clamp(pixels * (event.ctrlKey ? 0.01 : 0.003), -0.4, 0.4));
    const { second, hertz } = this.#place(event);
    if (sideways) timeline.pan((pixels / timeline.display.width) * timeline.length);
    else if (event.altKey || event.target.track?.kind === "axis") timeline.zoomBand(factor, hertz);
    else timeline.zoom(factor, second);
  }
}
