// Changes to the annotations. Each is sent at once, and they reach the store in order.

import { counted } from "../_base/format.js";
import { turned } from "../_base/history.js";
import { placeOf } from "../_base/spans.js";
import { ANNOTATIONS, REVIEWED } from "./state.js";

const SIMILAR = "similar";

const isStored = (item) => [ANNOTATIONS, REVIEWED].includes(item?.lane);
const timesOf = ({ recording, start, end }) => ({ recording, start, end });

/** A lane's span as it was proposed, on which a verdict is given. */
function proposalOf(item) {
  const { low, high, label, score, origin } = item;
  return { ...placeOf(item), low, high, label, score, origin };
}

export class Editor {
  /** The label that was last rejected, with which a search goes on while nothing is selected. */
  #rejected = "";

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
    return { ...placeOf(span), low: band?.[0] ?? null, high: band?.[1] ?? null };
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
    const [method, values] =
      active && active.lane !== REVIEWED
        ? ["judge", { span: proposalOf(active), label }]
        : ["annotate", { ...span, label }];
    timeline.active = item;
    item.storing = this.#save(null, method, values, `Saved as ${label}.`).then(
      (stored) => {
        Object.assign(item, method === "judge" ? stored : { id: stored });
        // The sound may have had an annotation already, which keeps its own edges.
        if (timeline.active === item && method === "judge") this.#reselect(item);
      },
      (error) => {
        if (timeline.active === item) timeline.active = active;
        throw error;
      },
    );
    await item.storing;
  }

  #reselect(item) {
    const { lane } = this.timeline;
    this.timeline.pick(ANNOTATIONS, item);
    Object.assign(this.timeline, { active: item, lane });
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
    const values = { ...placeOf(item), low: item.low, high: item.high, label: item.label };
    this.#rejected = item.label;
    if (item.lane === ANNOTATIONS) this.timeline.select(null);
    await this.#save(null, "reject", values, `Saved as not ${item.label}.`);
    item.rejected = true;
  }

  /** Give the selection new limits. An annotation or a reviewed region follows it. */
  async resize(span, band) {
    const { timeline } = this;
    const item = isStored(timeline.active) ? timeline.active : null;
    timeline.select(placeOf({ channel: this.view.selection.span?.channel, ...span }), band, item);
    if (!item) return;
    const limits = item.lane === ANNOTATIONS && { low: band?.[0] ?? null, high: band?.[1] ?? null };
    const changes = { start: span.start, end: span.end, ...limits };
    try {
      await this.#save(item, "change", { span: timesOf(span), changes }, "Saved the new limits.");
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
    await this.#save(null, way, {}, (what) => turned(way, what));
  }

  async findSimilar() {
    const { active } = this.timeline;
    const resumed = !this.view.selection.span && this.#rejected;
    if (!resumed && !this.selected()) return;
    this.view.say("Searching…");
    await active?.storing;
    const asked = {
      label: resumed || (active?.lane === REVIEWED ? "" : (active?.label ?? "")),
      goes_on: Boolean(resumed) || [ANNOTATIONS, SIMILAR].includes(active?.lane),
    };
    const { count, label, remarks } = await this.view
      .request("find_similar", asked)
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
