// Below the chart: the chosen span with its name and notes, and audio thumbnails.

import { newestOnly } from "../_base/channel.js";
import { button, element, field } from "../_base/dom.js";
import { counted } from "../_base/format.js";
import { Cards, COLUMNS } from "../_parts/cards.js";
import { css } from "../_parts/colors.js";
import { timeOf, whenText } from "./days.js";
import { colorOf } from "./drawing.js";

const HINT = "Click a scene to hear it, name its place or write a note.";
const INFERRED = "This name is inferred, from the visits that were named in earlier recordings.";

const worth = ({ start, end, audible }) => (audible ? 1e9 : 0) + end - start;

/** A place's longest visit, among those that can be heard if any can. */
export const longest = ({ visits }) => visits.reduce((a, b) => (worth(b) > worth(a) ? b : a));

export class Details {
  about = element(".sl-about");
  #title = element("span.sl-note.sl-line");
  #scenes = [];
  #first = 0;
  #shown = "";

  /** `choose(scene)` is called when a thumbnail is clicked. */
  constructor(view, chart, choose) {
    Object.assign(this, { view, chart });
    const caption = ({ scene }) => (this.#ofOnePlace ? scene.mark.run.row.title : scene.label);
    const click = (at) => choose(this.#scenes[this.#first + at]);
    this.cards = new Cards(view, { caption, click });
    const turn = (pages) => () => view.attempt(() => this.#page(this.#first + pages * COLUMNS));
    this.pager = [button("‹", "Earlier", turn(-1)), button("›", "Later", turn(1))];
    const heading = element(".sl-group", {}, ...this.pager, this.#title);
    this.gallery = element(".sl-gallery", {}, heading, this.cards.root);
    this.root = element(".sl-details", {}, this.about, this.gallery);
    view.on("theme", () => this.#tint());
  }

  get #ofOnePlace() {
    return Boolean(this.chart.chosen?.place);
  }

  /** `second` is where in the chosen span's recording a new note goes. */
  async show(second) {
    const { chosen, days } = this.chart;
    this.#describe(chosen, second);
    this.#scenes = (chosen?.place?.visits ?? days.places.map(longest)).filter((it) => it.pictured);
    this.gallery.hidden = !days.overview.live || !this.#scenes.length;
    const at = Math.max(this.#scenes.indexOf(chosen), 0);
    if (!this.gallery.hidden) await this.#page(at - (at % COLUMNS));
  }

  #page = newestOnly(async (first) => {
    const { days, chosen } = this.chart;
    const [all, scenes] = [this.#scenes.length, this.#scenes.slice(first, first + COLUMNS)];
    const spans = scenes.map((scene) => days.thumbnail(scene));
    const key = JSON.stringify(spans.map((it) => [it.recording, it.start, it.scene.label]));
    if (key + this.#ofOnePlace !== this.#shown) {
      this.cards.show(spans, await this.cards.pictures(spans, { context: 0 }));
      this.#shown = key + this.#ofOnePlace;
    }
    this.#first = first;
    this.#tint();
    this.cards.point(scenes.indexOf(chosen));
    const what = this.#ofOnePlace
      ? `${counted(all, "visit")} to ${chosen.label}`
      : counted(all, "place");
    const where = days.isPartial ? " on this page" : "";
    this.#title.textContent = `${first + 1} to ${first + scenes.length} of ${what}${where}`;
    this.pager[0].disabled = !first;
    this.pager[1].disabled = first + COLUMNS >= all;
  });

  #tint() {
    for (const { card, span } of this.cards.all) {
      const place = span.scene.place;
      card.style.borderBottomColor = css(colorOf(place, this.chart.days.overview, this.view.theme));
    }
  }

  #describe(span, second) {
    // A lane that arrives in the background must not take away what is being typed.
    const typing = this.about.contains(document.activeElement) && document.activeElement;
    const subject = JSON.stringify([span?.kind, span?.recording, span?.start, second]);
    if (typing && typing.value !== typing.defaultValue && subject === this.subject) return;
    this.subject = subject;
    const { days } = this.chart;
    if (!span) {
      const scenes = new Set(days.overview.scenes.scene).size;
      const sizes = `${counted(scenes, "scene")} in ${counted(days.places.length, "place")}`;
      const heading = scenes ? sizes : "No scenes yet";
      const hint = scenes && days.overview.live && element(".sl-note", {}, HINT);
      this.about.replaceChildren(element(".sl-heading", {}, heading), hint || "");
      return;
    }
    const isInside = ({ recording, start }) =>
      recording === span.recording && start >= span.start && start <= span.end;
    const notes = days.notes.filter(isInside);
    const title = span.kind === "note" ? "Note" : span.label || span.kind;
    const add = (text) => ["add_note", { text, recording: span.recording, second }];
    const rename = (name) => ["name_place", { place: span.label, name }];
    const change = (note) => (text) => ["change_note", { id: note.id, text }];
    const name = /^place \d+$/.test(span.label) ? "" : span.label;
    const parts = [
      element(".sl-heading.sl-line", { title }, title),
      element(".sl-note.sl-line", { title: span.recording }, whenText(span)),
      span.inferred && element(".sl-note", {}, INFERRED),
      span.place && this.#input("Name", name, "for all its visits", rename),
      ...notes.map((it) => this.#input(timeOf(it, it.start), it.label, "", change(it))),
      span.kind !== "note" && this.#input("Note", "", `at ${timeOf(span, second)}`, add),
    ];
    this.about.replaceChildren(...parts.filter(Boolean));
    if (typing) this.focus(typing.ariaLabel);
  }

  /** A text box that is saved by Enter, or by leaving it. `request(text)` says how. */
  #input(label, defaultValue, placeholder, request) {
    const { view } = this;
    if (!this.chart.days.overview.live) {
      return defaultValue && label !== "Name" && field(label, element("div", {}, defaultValue));
    }
    const input = element("textarea", { rows: 1, "aria-label": label, defaultValue, placeholder });
    // The view would take the focus back after a click.
    input.onclick = (event) => event.stopPropagation();
    const fit = () => {
      input.style.height = "0";
      input.style.height = `${input.scrollHeight}px`;
    };
    Object.assign(input, { oninput: fit, readOnly: this.chart.days.isPartial });
    requestAnimationFrame(fit);
    input.onblur = () => {
      if (input.value.trim() === input.defaultValue) return;
      input.defaultValue = input.value.trim();
      view.attempt(() => view.save(...request(input.value)).then(() => view.say("Saved")));
    };
    input.onkeydown = (event) => {
      if (!["Enter", "Escape"].includes(event.key) || event.isComposing) return;
      if (event.key === "Escape") input.value = input.defaultValue;
      event.preventDefault();
      view.focus();
    };
    return field(label, input);
  }

  focus(label) {
    const inputs = [...this.about.querySelectorAll("textarea")];
    inputs.find((input) => input.ariaLabel === label)?.select();
  }
}
