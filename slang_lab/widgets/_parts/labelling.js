// A box to type a label in, and the labels that have a key.

import { button, element } from "../_base/dom.js";

const KEYED = 9;

export class LabelBox {
  labels = [];

  /** `give(label)` does the labelling. */
  constructor(view, placeholder, give) {
    this.view = view;
    this.give = (label) => view.attempt(() => give(label));
    this.known = element("datalist", { id: `sl-known-${Math.random().toString(36).slice(2)}` });
    this.input = element("input", {
      type: "text",
      placeholder,
      "aria-label": "Label",
      list: this.known.id,
    });
    this.input.onkeydown = (event) => {
      if (event.isComposing || !["Enter", "Escape"].includes(event.key)) return;
      event.stopPropagation();
      if (event.key === "Enter") this.submit();
      else this.#leave();
    };
    this.chips = element(".sl-keyed");
    this.root = element(".sl-group", {}, this.input, this.known);
    view.keys.bind("Enter", "Type a label", () => this.ask());
  }

  ask(text = this.input.value) {
    this.input.value = text;
    this.input.focus({ preventScroll: true });
    this.input.select();
  }

  submit() {
    const label = this.input.value.trim();
    if (!label) return this.ask();
    this.#leave();
    return this.give(label);
  }

  #leave() {
    this.input.value = "";
    this.view.focus();
  }

  bindDigits(description) {
    const digits = Array.from({ length: KEYED }, (_, at) => String(at + 1));
    const give = (digit, { repeat }) => {
      if (repeat) return null;
      return digit > this.labels.length ? this.ask() : this.give(this.labels[digit - 1]);
    };
    this.view.keys.bind(digits, description, give, `1 to ${KEYED}`);
  }

  /** Add labels. Those that have a key keep it. */
  offer(labels) {
    const all = [...new Set([...this.labels, ...labels])];
    if (all.length === this.labels.length) return;
    this.labels = all;
    this.known.replaceChildren(...all.map((label) => new Option(label)));
    const chip = (label, at) => {
      const made = button("", `${label} (${at + 1})`, () => this.give(label));
      made.append(element("b", {}, at + 1), element("span", {}, label));
      return made;
    };
    this.chips.replaceChildren(...all.slice(0, KEYED).map(chip));
  }
}
