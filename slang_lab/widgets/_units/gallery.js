// Every type side by side, each shown by its most typical sound.

import { element } from "../_base/dom.js";
import { Cards } from "../_parts/cards.js";
import { picturesFor } from "../_parts/clip.js";

const SIZE = { clientWidth: 110, clientHeight: 72 };

/** A type's name, with how much of it is annotated if that is not all. */
export function naming({ name, named, count }) {
  if (!name) return "";
  return named < count ? `${name} (${named} of ${count})` : `✓ ${name}`;
}

export class Gallery {
  #pictures = new Map();

  /** `choose(label, event)` is told of a click. */
  constructor(view, choose) {
    this.view = view;
    this.cards = new Cards(view, {
      caption: (span) => span.label,
      click: (at, event) => choose(this.cards.all[at].span.label, event),
    });
    this.root = element(".sl-types", {}, this.cards.root);
  }

  async show(types) {
    const spans = types.map(({ typical, label }) => ({ ...typical, label }));
    const missing = spans.filter(({ row }) => !this.#pictures.has(row));
    const pictures = missing.length ? await picturesFor(this.view, SIZE, missing) : [];
    missing.forEach(({ row }, at) => this.#pictures.set(row, pictures[at]));
    const scrolled = this.root.scrollTop;
    this.cards.show(
      spans,
      spans.map(({ row }) => this.#pictures.get(row)),
    );
    this.cards.all.forEach((each, at) => {
      each.mark(types[at].name ? "accepted" : "", naming(types[at]));
      const count = types[at].count.toLocaleString("en");
      each.card.querySelector(".sl-caption > .sl-note").textContent = `× ${count}`;
    });
    this.root.scrollTop = scrolled;
  }

  point(at) {
    this.cards.point(at);
    // Only the gallery scrolls, where scrollIntoView would move the notebook too.
    const { offsetTop, offsetHeight } = this.cards.current.card;
    const least = offsetTop + offsetHeight + 8 - this.root.clientHeight;
    this.root.scrollTop = Math.min(Math.max(this.root.scrollTop, least), offsetTop - 8);
  }
}
