// Changes to the annotations. Each is sent at once, and they reach the store in order.

import { counted } from "../_base/format.js";
import { ANNOTATIONS, REVIEWED } from "./state.js";

const SIMILAR = "similar";

const isStored = (item) => [ANNOTATIONS, REVIEWED].includes(item?.lane);
const timesOf = ({ recording, start, end }) => ({ recording, start, end });

export class Editor {
  constructor(timeline) {
    this.timeline = timeline;
    this.view = timeline.view;
  }

  /** The selected span with its band, or null after a hint. */
  selected() {
    const { span, band } = this.view.selection;
    if (!this.timeline.tape.locate(span)) {
      this.view.say("Select something first: drag across the spectrogram, or press s.");
      return null;
    }
    return { ...timesOf(span), low: band?.[0] ?? null, high: band?.[1] ?? null };
  }

  /** Save a change to `item`, after the request that gives it its id. */
  async #save(item, method, values, done) {
    if (item?.storing) await item.storing;
    const result = await this.view.save(method, { ...values, ...(item && { id: item.id }) });
    this.view.say(typeof done === "string" ? done : done(result));
    return result;
  }

  async label(label) {
    const { timeline } = this;
    const span = this.selected();
    if (!span) return;
    const { active } = timeline;
    if (active?.lane === ANNOTATIONS) {
      const values = { span: timesOf(span), changes: { label } };
      await this.#save(active, "change", values, `Saved as ${label}.`);
      Object.assign(active, { label, origin: "person" });
      return;
    }
    // `source` lets next and previous go on along the lane that the span came from.
    const item = { ...span, label, origin: "person", lane: ANNOTATIONS, source: active };
    const credit = active?.label === label && { score: active.score, origin: active.origin };
    const values = { ...span, label, channel: active?.channel ?? null, ...credit };
    timeline.active = item;
    item.storing = this.#save(null, "annotate", values, `Saved as ${label}.`).then(
      (id) => (item.id = id),
      (error) => {
        if (timeline.active === item) timeline.active = active;
        throw error;
      },
    );
    await item.storing;
  }

  #proposal() {
    const { active } = this.timeline;
    if (active?.label && active.lane !== REVIEWED) return active;
    const unlabelled = "This span has no label to judge. Press Enter and type one.";
    this.view.say(active && !active.label ? unlabelled : "Choose a labelled span in a lane first.");
    return null;
  }

  async accept() {
    const item = this.#proposal();
    if (item) await this.label(item.label);
  }

  async reject() {
    const item = this.#proposal();
    if (!item) return;
    if (item.lane === ANNOTATIONS) this.timeline.select(null);
    const values = { ...timesOf(item), label: item.label };
    await this.#save(null, "reject", values, `Saved as not ${item.label}.`);
  }

  /** Give the selection new limits. An annotation or a reviewed region follows it. */
  async resize(span, band) {
    const { timeline } = this;
    const item = isStored(timeline.active) ? timeline.active : null;
    timeline.select(span, band, item);
    if (!item) return;
    const limits = item.lane === ANNOTATIONS && { low: band?.[0] ?? null, high: band?.[1] ?? null };
    const changes = { start: span.start, end: span.end, ...limits };
    try {
      await this.#save(item, "change", { span, changes }, "Saved the new limits.");
      Object.assign(item, changes);
    } catch (error) {
      if (timeline.active === item) timeline.pick(item.lane, item);
      throw error;
    }
  }

  async remove() {
    const item = this.timeline.active;
    if (!isStored(item)) {
      this.view.say("Choose an annotation or a reviewed region to delete.");
      return;
    }
    this.timeline.select(null);
    await this.#save(item, "delete", { span: timesOf(item) }, "Deleted. Ctrl+z brings it back.");
  }

  async markReviewed(span, labels) {
    const done = `Saved as reviewed for ${labels.join(", ")}.`;
    await this.#save(null, "mark_reviewed", { span: timesOf(span), labels }, done);
  }

  /** `way` is "undo" or "redo". */
  async turn(way) {
    if (isStored(this.timeline.active)) this.timeline.select(null);
    const past = way === "undo" ? "Undone" : "Redone";
    await this.#save(null, way, {}, (what) => (what ? `${past}: ${what}.` : `Nothing to ${way}.`));
  }

  async findSimilar() {
    if (!this.selected()) return;
    const { active } = this.timeline;
    this.view.say("Searching…");
    await active?.storing;
    const label = [ANNOTATIONS, SIMILAR].includes(active?.lane) ? active.label : "";
    const { count, remarks } = await this.view
      .request("find_similar", { label })
      .finally(() => this.view.say(""));
    await this.timeline.reload();
    this.timeline.lane = SIMILAR;
    // The new hits are heard from the first, not from the rank that the old ones had reached.
    for (const item of [active, active?.source]) if (item?.lane === SIMILAR) item.rank = null;
    this.timeline.display.redraw();
    const found = `Found ${counted(count, "similar span")}. Press n to hear each,`;
    const next = label ? "a or x to judge it, and f for more." : "and Enter to label it.";
    this.view.say([found, next, ...remarks].join(" "));
  }

  /** Go to the next or previous span of the current lane. Returns it, or null at the end. */
  async step(step, second = null) {
    const { timeline } = this;
    const { lane, active, tape } = timeline;
    await active?.storing;
    const from = second === null && [active, active?.source].find((it) => it?.lane === lane);
    const point = tape.locate(timeline.chosen.span)?.[0] ?? timeline.cursor;
    const inView = point !== null && point >= timeline.start && point <= timeline.end;
    const edge = step > 0 ? timeline.start : timeline.end;
    const place = { rank: from?.rank, id: from?.id, second: second ?? (inView ? point : edge) };
    const item = await this.view.request("neighbour", { lane, step, ...place });
    if (!item) {
      this.view.say(`No ${step > 0 ? "further" : "earlier"} span in ${lane}.`);
      return null;
    }
    this.view.say("");
    timeline.pick(lane, item);
    timeline.reveal(item);
    return item;
  }
}
