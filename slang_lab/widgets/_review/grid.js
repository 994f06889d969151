// Pages of clips, and the keys that judge them.

import { button, clamp, element } from "../_base/dom.js";
import { Cards, COLUMNS } from "../_parts/cards.js";
import { described } from "../_parts/clip.js";
import { selectSpan, toggle } from "../_parts/hearing.js";
import { LabelBox } from "../_parts/labelling.js";
import { Tally } from "./tally.js";

const STEPS = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -COLUMNS, ArrowDown: COLUMNS };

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
    this.back = act("‹", "Previous page (p)", () => this.#turn(-1));
    this.forth = act("›", "Next page (n)", () => this.#turn(1));
    this.pager = [
      element("label.sl-field", { title: "Key: h" }, this.hears, "Hear each"),
      element(".sl-spacer"),
      element(".sl-group", {}, this.range, this.back, this.forth),
    ];
    this.bar = element(
      ".sl-toolbar.sl-below",
      {},
      act("✓ Accept (a)", "It is what its label says", () => this.judge("accept")),
      act("✗ Reject (x)", "It is not what its label says", () => this.judge("reject")),
      this.labelBox.root,
      this.labelBox.chips,
      act("Undo", "Ctrl+z", () => this.undo()),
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
    keys.bind(["n", "p"], "Next or previous page", (key) => this.#turn(key === "n" ? 1 : -1));
    keys.bind(
      "h",
      "Hear each clip on arriving, or not",
      () => (this.hears.checked = !this.hears.checked),
    );
    keys.bind("Ctrl+z", "Undo the last verdict", () => this.undo());
    keys.bind("Escape", "Stop", () => this.view.player.stop());
  }

  get #first() {
    return this.place - (this.place % this.#size);
  }

  #turn(by) {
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
    progress.verdicts.forEach((state, at) => {
      if (!this.#saving.get(state.row)) cards[at].mark(state.verdict, badge(state, cards[at].span));
    });
    this.labelBox.offer(progress.labels);
    this.tally.show(progress, this.count);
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
      await this.view.save("judge", { row, verdict, label }).finally(() => count(-1));
      if (isLast) await this.onend();
    } finally {
      await this.refresh();
    }
  }

  async undo() {
    const undone = await this.view.save("undo");
    if (!undone)
      this.view.say(
        "Nothing to undo since the last edit elsewhere. A new verdict replaces the old.",
      );
    else if (undone.place != null) await this.go(undone.place, { hear: false });
  }
}
