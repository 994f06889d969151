// The pattern browser.

import { newestOnly } from "../_base/channel.js";
import { button, clamp, element } from "../_base/dom.js";
import { counted, duration } from "../_base/format.js";
import { historyButtons } from "../_base/history.js";
import { defineView } from "../_base/view.js";
import { Cards } from "../_parts/cards.js";
import { described } from "../_parts/clip.js";
import { selectSpan, toggle } from "../_parts/hearing.js";
import { LabelBox } from "../_parts/labelling.js";
import { Suggestions } from "../_parts/suggestions.js";
import { Ranking, spelled } from "./ranking.js";
import { Sequel } from "./sequel.js";
import { When } from "./when.js";

const NONE =
  "No pattern recurs often enough. Add more sound, or try sl.find.patterns(project, min_count=2).";

/** A recorder's file names differ at their ends. */
const ending = (text) => (text.length > 20 ? `…${text.slice(-19)}` : text);

class Browser {
  /** Which pattern, which page of its occurrences, and the bin of time that they are limited to. */
  shown = { pattern: 0, page: 0, bin: null };

  constructor(view, { patterns, axis }) {
    Object.assign(this, { view, patterns, leftOut: new Set(), counts: [] });
    const go = (changes) => view.attempt(() => this.go(changes));
    this.ranking = new Ranking(patterns, (pattern) => go({ pattern, bin: null }));
    this.when = new When(view, axis, (bin) => go({ bin }));
    const click = (at, { shiftKey }) => this.point(at, { context: shiftKey });
    this.cards = new Cards(view, { caption: (span) => ending(span.recording), click });
    this.sequel = new Sequel(view);
    this.#bind(view.keys);
    this.labelBox = new LabelBox(view, "Name (Enter)", (label) => this.name(label));
    this.suggestions = new Suggestions(this.labelBox);
    this.#build(go, axis);
  }

  #build(go, axis) {
    const { view } = this;
    [this.title, this.facts] = [element(".sl-heading.sl-line"), element(".sl-note")];
    [this.letters, this.pages] = [element(".sl-letters"), element("span")];
    this.nameAll = button("", "Annotate every occurrence with this name", () =>
      this.labelBox.submit(),
    );
    const turn = (text, title, by) => button(text, title, () => go({ page: this.shown.page + by }));
    const head = element(".sl-wrap", {}, this.title, this.facts);
    const axisName = axis.clock ? "When, by the clock" : "When, with the recordings end to end";
    const bar = element(
      ".sl-toolbar.sl-below.sl-kernel",
      {},
      this.labelBox.root,
      this.nameAll,
      button("Leave out (x)", "This occurrence is not the pattern", () =>
        view.attempt(() => this.leaveOut()),
      ),
      button("Review (r)", "Judge its occurrences, or once it is named find more", () =>
        view.attempt(() => this.review()),
      ),
      button("Detector (d)", "Make a detector of it, and see what that finds", () =>
        view.attempt(() => this.detect()),
      ),
      ...historyButtons(view),
      element(".sl-spacer"),
      element(
        ".sl-group",
        {},
        this.pages,
        turn("‹", "Previous page (p)", -1),
        turn("›", "Next page (n)", 1),
      ),
    );
    const about = element(
      ".sl-about",
      {},
      head,
      this.letters,
      element(".sl-note", {}, axisName),
      this.when.root,
    );
    view.body.classList.add("sl-split");
    view.body.append(
      element(".sl-rail", {}, this.ranking.root),
      element(".sl-detail", {}, about, this.cards.root, this.suggestions.root, bar),
    );
  }

  #bind(keys) {
    const { view, cards, shown } = this;
    const by = (key) => (/Up|Left|p/.test(key) ? -1 : 1);
    const pattern = (key) => clamp(shown.pattern + by(key), 0, this.patterns.length - 1);
    keys.describe("Click", "Hear an occurrence; with Shift, its context too");
    keys.describe("Click a bar", "Show the occurrences at that time");
    keys.bind(["ArrowUp", "ArrowDown"], "Previous or next pattern", (key) =>
      this.go({ pattern: pattern(key), bin: null }),
    );
    keys.bind(["ArrowLeft", "ArrowRight"], "Previous or next occurrence", (key) =>
      this.point(cards.at + by(key)),
    );
    keys.bind(["n", "p"], "Next or previous page", (key) =>
      this.go({ page: shown.page + by(key) }),
    );
    keys.bind("Space", "Hear the occurrence, or stop", () =>
      toggle(view, () => cards.current.play()),
    );
    keys.bind("x", "Leave the occurrence out, or take it in again", () => this.leaveOut());
    keys.bind("r", "Turn the pattern into a review", () => this.review());
    keys.bind("d", "Turn the pattern into a detector", () => this.detect());
    keys.bind("Escape", "Stop, and show all times", () => {
      view.player.stop();
      return shown.bin == null || this.go({ bin: null }, { quiet: true });
    });
  }

  go(changes, how = {}) {
    Object.assign(this.shown, { page: 0 }, changes);
    this.#describe();
    return this.#fetch({ ...this.shown }, how);
  }

  #describe() {
    const pattern = this.patterns[this.shown.pattern];
    const { count, recordings, label } = pattern;
    this.ranking.point(this.shown.pattern);
    this.title.textContent = label || "no label";
    const places = `${counted(count, "occurrence")} in ${counted(recordings, "recording")}`;
    const written = pattern.caption ? `, in ${pattern.caption}` : "";
    this.facts.textContent = `${places}, typically ${duration(pattern.duration)} long${written}`;
    this.letters.replaceChildren(...spelled(pattern, true));
    this.when.draw({ counts: pattern.when, marked: this.shown.bin });
    this.#mark();
  }

  #fetch = newestOnly(async (asked, { quiet }) => {
    const { shown, choice } = this.patterns[asked.pattern];
    const { spans, page, pages, suggested } = await this.view.request("occurrences", asked);
    const pictures = await this.cards.pictures(spans, { duration: shown, context: 0.15 * shown });
    if (Object.keys(asked).some((key) => asked[key] !== this.shown[key])) return;
    this.cards.show(spans, pictures);
    this.suggestions.show(suggested);
    this.pages.textContent = [
      asked.bin != null && this.when.told(asked.bin),
      `page ${page + 1} of ${pages}`,
    ]
      .filter(Boolean)
      .join(", ");
    this.#mark();
    if (choice && !quiet) this.view.select({ ...choice, halo: choice.snips });
    this.point(0, { quiet });
  });

  point(at, { quiet = false, context = false } = {}) {
    this.cards.point(clamp(at, 0, this.cards.all.length - 1));
    const { current } = this.cards;
    this.when.draw({ marked: current.span.bin });
    this.view.say([described(current.span), current.scale].filter(Boolean).join(" · "));
    if (quiet) return;
    if (!current.picture.error) current.play({ context });
    selectSpan(this.view, current.span);
  }

  review() {
    return this.sequel.open("to_review", this.shown.pattern, "Opening a review…");
  }

  detect() {
    return this.sequel.open("to_detector", this.shown.pattern, "Making a detector…");
  }

  async leaveOut() {
    if (this.#isLoading) return;
    const { span } = this.cards.current;
    const isOut = await this.view.save("leave_out", { pattern: this.shown.pattern, row: span.row });
    this.view.say(`${isOut ? "Left out" : "Took in"} ${described(span)}.`);
  }

  /** While the clips are still another pattern's, no edit could be meant for the new one. */
  get #isLoading() {
    return this.cards.current?.span.label !== this.patterns[this.shown.pattern].label;
  }

  #mark() {
    const all = this.patterns[this.shown.pattern].count;
    const count = this.counts[this.shown.pattern] ?? all;
    this.cards.all.forEach((card) =>
      this.leftOut.has(card.span.row) ? card.mark("left out", "left out") : card.mark("", ""),
    );
    this.nameAll.textContent = `Annotate ${count < all ? "" : "all "}${count.toLocaleString("en")}`;
  }

  async name(label) {
    const count = await this.view.save("name", { pattern: this.shown.pattern, label });
    this.view.say(`Annotated ${counted(count, "occurrence")} as ${label}.`);
  }

  refresh = newestOnly(async () => {
    const { names, counts, left_out: rows, labels, stale } = await this.view.request("naming");
    Object.assign(this, { counts, leftOut: new Set(rows) });
    this.#mark();
    // After a new learning the spans still hold, but their letters mean other snips.
    if (stale) this.patterns.forEach((pattern) => (pattern.choice = null));
    this.ranking.name(names);
    this.labelBox.offer(labels);
  });
}

export default defineView("patterns", async (view) => {
  const ranking = await view.request("ranking");
  if (!ranking.patterns.length) return view.empty(NONE);
  const browser = new Browser(view, ranking);
  if (ranking.hidden)
    browser.ranking.root.append(element(".sl-note", {}, `and ${ranking.hidden} more`));
  view.on("project", browser.refresh);
  return Promise.all([browser.go({}, { quiet: true }), browser.refresh()]);
});
