// Pages of clips, and the keys that judge them.

import { button, clamp, element } from "../_base/dom.js";
import { historyButtons, turned } from "../_base/history.js";
import { Cards, COLUMNS } from "../_parts/cards.js";
import { described } from "../_parts/clip.js";
import { selectSpan, toggle } from "../_parts/hearing.js";
import { LabelBox } from "../_parts/labelling.js";
import { addHandles, moved, shareOf } from "./edges.js";
import { Tally } from "./tally.js";

const STEPS = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -COLUMNS, ArrowDown: COLUMNS };
const NUDGES = { ",": ["start", -1], ".": ["start", 1], "<": ["end", -1], ">": ["end", 1] };
const NUDGED_SHARE = 0.04;

function badge({ verdict, given }, { label }) {
  const texts = {
    accepted: `✓ ${label}`,
    rejected: label ? `✗ not ${label}` : "✗",
    relabelled: `→ ${given}`,
  };
  return texts[verdict] ?? "";
}

export class Grid {
  count = 0;
  /** The cursor's place among all the spans. */
  place = 0;
  /** Called when the cursor has moved, and when the last span has been judged. */
  onmove = () => {};
  onend = () => this.view.say("That was the last one.");
  #size = 1;
  #pages = new Map();
  #shown = null;
  #saving = new Map();
  /** By row, the edges that were dragged and wait for a verdict. */
  #dragged = new Map();

  constructor(view, caption = (span) => span.label || "no label") {
    this.view = view;
    this.options = view.model.get("options");
    const click = (at, { shiftKey }) =>
      this.go(this.#first + at, { hear: true, context: shiftKey });
    this.cards = new Cards(view, { caption, scored: true, click });
    this.#bind(view.keys);
    this.labelBox = new LabelBox(view, "Other label (Enter)", (label) =>
      this.judge("relabel", label),
    );
    this.labelBox.bindDigits("Give that label and move on");
    this.tally = new Tally();
    this.#build();
    view.on("project", () => this.refresh());
  }

  #build() {
    const act = (text, title, work) => button(text, title, () => this.view.attempt(work));
    this.hears = element("input", { type: "checkbox", checked: true });
    this.range = element("span");
    this.back = act("‹", "Previous page (p)", () => this.#turnPage(-1));
    this.forth = act("›", "Next page (n)", () => this.#turnPage(1));
    this.pager = [
      element("label.sl-field", { title: "Key: h" }, this.hears, "Hear each"),
      element(".sl-spacer"),
      element(".sl-group", {}, this.range, this.back, this.forth),
    ];
    this.accept = act("✓ Accept (a)", "It is what its label says", () => this.judge("accept"));
    this.reject = act("✗ Reject (x)", "It is not what its label says", () => this.judge("reject"));
    this.bar = element(
      ".sl-toolbar.sl-below",
      {},
      this.accept,
      this.reject,
      this.labelBox.root,
      this.labelBox.chips,
      ...historyButtons(this.view, (way) => this.turn(way)),
    );
  }

  #bind(keys) {
    const judge =
      (verdict) =>
      (_, { repeat }) =>
        repeat || this.judge(verdict);
    const hear = (context) => () => toggle(this.view, () => this.cards.current?.play({ context }));
    keys.describe("Click", "Hear a clip; with Shift, its context too");
    keys.bind("a", "Accept and move on", judge("accept"));
    keys.bind("x", "Reject and move on", judge("reject"));
    keys.bind("Space", "Hear the clip, or stop", hear(false));
    keys.bind("Shift+Space", "Hear it with its context", hear(true));
    keys.bind(Object.keys(STEPS), "Move without a verdict", (key) =>
      this.go(this.place + STEPS[key]),
    );
    keys.bind(["n", "p"], "Next or previous page", (key) => this.#turnPage(key === "n" ? 1 : -1));
    keys.bind(
      "h",
      "Hear each clip on arriving, or not",
      () => (this.hears.checked = !this.hears.checked),
    );
    keys.describe("Drag an edge", "Cut the clip where its sound starts or ends");
    keys.bind([",", "."], "Move the clip's start", (key) => this.#nudge(...NUDGES[key]));
    keys.bind(["<", ">"], "Move its end", (key) => this.#nudge(...NUDGES[key]));
    keys.bind("Escape", "Stop", () => this.view.player.stop());
  }

  get #first() {
    return this.place - (this.place % this.#size);
  }

  #turnPage(by) {
    const first = this.#first + by * this.#size;
    return first >= 0 && first < this.count ? this.go(first) : null;
  }

  /** Take the spans as the kernel's `arrange` describes them. */
  async take({ count, size, first }, how = { quiet: true }) {
    Object.assign(this, { count });
    [this.#size, this.#shown, this.#pages] = [size, null, new Map()];
    await this.go(first, how);
  }

  #page(number) {
    const fetch = async () => {
      const spans = await this.view.request("page", { number });
      return {
        spans,
        pictures: await this.cards.pictures(spans, { context: this.options.context }),
      };
    };
    if (!this.#pages.has(number)) this.#pages.set(number, fetch());
    return this.#pages.get(number);
  }

  async go(place, { quiet = false, hear = !quiet && this.hears.checked, context = false } = {}) {
    this.place = place = clamp(place, 0, Math.max(this.count - 1, 0));
    const [number, pages] = [Math.floor(place / this.#size), this.#pages];
    if (number !== this.#shown) {
      this.#shown = null;
      const { spans, pictures } = await this.#page(number).catch((error) => {
        pages.delete(number);
        throw error;
      });
      if (place !== this.place || pages !== this.#pages) return;
      this.#show(number, spans, pictures);
    }
    this.cards.point(place % this.#size);
    const { current } = this.cards;
    if (!current) return;
    this.view.say([described(current.span), current.scale].filter(Boolean).join(" · "));
    if (hear && !current.picture.error) current.play({ context });
    if (!quiet) selectSpan(this.view, current.span);
    if (!this.#pages.has(number + 1) && !this.forth.disabled)
      this.#page(number + 1).catch(() => {});
    await this.onmove();
  }

  #show(number, spans, pictures) {
    const last = this.#first + spans.length;
    this.cards.show(spans, pictures);
    this.cards.all.forEach((card, at) =>
      addHandles(card, (edges) => this.view.attempt(() => this.#drop(at, edges))),
    );
    this.#shown = number;
    for (const kept of this.#pages.keys())
      if (Math.abs(kept - number) > 1) this.#pages.delete(kept);
    this.range.textContent = this.count
      ? `${this.#first + 1} to ${last} of ${this.count.toLocaleString("en")}`
      : "";
    [this.back.disabled, this.forth.disabled] = [number === 0, last >= this.count];
    this.view.attempt(() => this.refresh());
  }

  /** Show the verdicts that the project holds, whoever gave them. */
  async refresh() {
    const cards = this.cards.all;
    const progress = await this.view.request("progress", {
      rows: cards.map(({ span }) => span.row),
    });
    const recut = progress.verdicts.map((state, at) => {
      if (this.#saving.get(state.row)) return null;
      cards[at].mark(state.verdict, badge(state, cards[at].span));
      return this.#cut(cards[at], this.#dragged.get(state.row) ?? [state.start, state.end]);
    });
    this.labelBox.offer(progress.labels);
    this.tally.show(progress, this.count);
    await Promise.all(recut);
  }

  /** Show a card on other edges, in a new picture that leaves room to drag them further. */
  async #cut(card, [start, end]) {
    if (start === card.span.start && end === card.span.end) return;
    const span = (card.span = { ...card.span, start, end });
    const [picture] = await this.cards.pictures([span], { context: this.options.context });
    if (card.span === span) card.draw(picture);
  }

  #nudge(side, by) {
    const { current, at } = this.cards;
    if (!current?.picture?.end) return null;
    const share = shareOf(current, current.span[side]) + by * NUDGED_SHARE;
    return this.#drop(at, moved(current, side, share));
  }

  /** A clip that has its label is saved on its new edges at once, and any other with its verdict. */
  async #drop(at, edges) {
    const card = this.cards.all[at];
    const { row } = card.span;
    const isTrue = ["accepted", "relabelled"].includes(card.card.dataset.verdict);
    if (!isTrue) this.#dragged.set(row, edges);
    const saving = isTrue && this.view.save("drag", { row, edges }).finally(() => this.refresh());
    await Promise.all([this.#cut(card, edges), this.go(this.#first + at), saving]);
    this.view.say(isTrue ? "Saved the new edges." : "The next verdict is saved with these edges.");
  }

  async judge(verdict, label) {
    const { current } = this.cards;
    // A key that is pressed while a page loads would judge a clip that nobody has seen.
    if (!current || this.#shown == null) return;
    if (verdict === "accept" && !current.span.label) return this.labelBox.ask();
    const { row } = current.span;
    const count = (by) => this.#saving.set(row, (this.#saving.get(row) ?? 0) + by);
    const isLast = this.place === this.count - 1;
    current.mark("", "saving…");
    count(1);
    // The next clip is asked for first, so that its sound does not wait for the disk.
    if (!isLast) this.view.attempt(() => this.go(this.place + 1));
    else this.cards.point(-1); // One key too many must not overwrite the last verdict.
    try {
      const edges = this.#dragged.get(row);
      await this.view.save("judge", { row, verdict, label, edges }).finally(() => count(-1));
      this.#dragged.delete(row);
      if (isLast) await this.onend();
    } finally {
      await this.refresh();
    }
  }

  /** `way` is "undo" or "redo". The cursor goes to the clip that it changes. */
  async turn(way) {
    const { what, place } = await this.view.save("turn", { way });
    if (place != null) await this.go(place, { hear: false });
    this.view.say(turned(way, what));
  }
}
