// The bar below the lanes: labels on keys, a box for new ones, and the other edits.

import { button, element } from "../_base/dom.js";
import { historyButtons } from "../_base/history.js";
import { ANNOTATIONS } from "./state.js";

export const KEYED = 9;

export class LabelBar {
  /** The labels that the last region was reviewed for. */
  #reviewed = null;

  constructor(timeline, editor) {
    Object.assign(this, { timeline, editor, view: timeline.view });
    const { view } = this;
    const act = (text, title, work) => button(text, title, () => view.attempt(work));
    this.chips = element(".sl-chips");
    this.known = element("datalist", { id: `sl-labels-${Math.random().toString(36).slice(2)}` });
    const about = { type: "text", placeholder: "Label (Enter)", "aria-label": "Label" };
    this.input = element("input", { ...about, list: this.known.id });
    this.input.onkeydown = (event) => this.#type(event);
    const edits = [
      act("Find similar", "Find more like the selection (f)", () => editor.findSimilar()),
      act("Reviewed…", "Mark the selection as fully annotated (r)", () => this.askReviewed()),
      act("Delete", "Delete the annotation (Delete)", () => editor.remove()),
      ...historyButtons(view, (way) => editor.turn(way)),
    ];
    const actions = element(".sl-group", {}, ...edits);
    this.form = element(".sl-toolbar.sl-labels", { hidden: true });
    this.bar = element(".sl-toolbar.sl-labels", {}, this.input, this.known, this.chips, actions);
    view.body.after(this.bar, this.form);
    timeline.display.listeners.rebuild.push(() => this.#list());
  }

  #list() {
    const { timeline, view, editor } = this;
    const { labels } = timeline.contents;
    const chips = labels.slice(0, KEYED).map((label, index) => {
      const swatch = element("i.sl-swatch");
      swatch.style.background = timeline.color(label);
      const chip = button("", `${label} (${index + 1})`, () =>
        view.attempt(() => editor.label(label)),
      );
      chip.append(element("b", {}, index + 1), swatch, element("span", {}, label));
      return chip;
    });
    this.chips.replaceChildren(...chips);
    this.known.replaceChildren(...labels.map((label) => new Option(label)));
  }

  askLabel() {
    if (!this.editor.selected()) return;
    const { active } = this.timeline;
    this.input.value = active?.lane === ANNOTATIONS ? active.label : "";
    this.input.focus({ preventScroll: true });
    this.input.select();
  }

  #type(event) {
    if (event.isComposing || !["Enter", "Escape"].includes(event.key)) return;
    event.stopPropagation();
    const label = this.input.value.trim();
    if (event.key === "Enter" && label) {
      if (!this.editor.selected()) return;
      this.view.attempt(() => this.editor.label(label));
    }
    this.input.value = "";
    this.view.focus();
  }

  /** Reviewed time teaches models what is absent, so the labels are always confirmed. */
  askReviewed() {
    if (!this.editor.selected()) return;
    const { labels } = this.timeline.contents;
    if (!labels.length) {
      this.view.say("A region is reviewed for some labels. Label a span first, or pass labels=.");
      return;
    }
    const { asked } = this.timeline.options;
    const usual = this.#reviewed ?? (asked.length ? asked : labels);
    const box = (value) =>
      element("input", { type: "checkbox", value, checked: usual.includes(value) });
    const boxes = labels.map(box);
    const close = () => {
      this.form.hidden = true;
      this.view.focus();
    };
    const confirm = button("Mark reviewed", "Enter", () => {
      this.#reviewed = boxes.filter((each) => each.checked).map((each) => each.value);
      close();
      const span = this.editor.selected();
      if (span) this.view.attempt(() => this.editor.markReviewed(span, this.#reviewed));
    });
    this.form.replaceChildren(
      "The selection is fully annotated for:",
      ...boxes.map((each) => element("label.sl-field", {}, each, each.value)),
      element(".sl-group", {}, confirm, button("Cancel", "Esc", close)),
    );
    this.form.onkeydown = (event) => event.key === "Escape" && (event.stopPropagation(), close());
    this.form.hidden = false;
    confirm.focus({ preventScroll: true });
  }
}
