// A page of clips with captions, one of which has the cursor.

import { element } from "../_base/dom.js";
import { Clip, picturesFor, tendClips, when } from "./clip.js";

export const COLUMNS = 4;

class Card extends Clip {
  constructor(view, span, { caption, scored }) {
    super(view, span);
    this.badge = element(".sl-verdict.sl-line");
    const text = element("span.sl-line", { title: caption(span) }, caption(span));
    const score = span.score != null && scored && element("b", {}, span.score.toFixed(2));
    const below = element(".sl-caption", {}, text, score, element("span.sl-note", {}, when(span)));
    this.card = element(".sl-card", {}, this.root, this.badge, below);
  }

  mark(verdict, text) {
    this.card.dataset.verdict = verdict;
    this.badge.textContent = text;
  }
}

export class Cards {
  root = element(".sl-cards");
  all = [];
  at = 0;

  /** Options: `caption(span)`, whether cards are `scored`, and `click(place, event)`. */
  constructor(view, options) {
    Object.assign(this, { view, options });
    tendClips(view, () => this.all);
  }

  get current() {
    return this.all[this.at];
  }

  /** Pictures at the size of a card, which may not be on the page yet. */
  pictures(spans, options) {
    const clientWidth = Math.max(this.root.clientWidth / COLUMNS - 12, 0);
    return picturesFor(this.view, { clientWidth, clientHeight: 110 }, spans, options);
  }

  show(spans, pictures) {
    this.all = spans.map((span) => new Card(this.view, span, this.options));
    this.root.replaceChildren(...this.all.map(({ card }) => card));
    this.all.forEach((each, place) => {
      each.card.onclick = (event) => this.view.attempt(() => this.options.click(place, event));
      each.draw(pictures[place]);
    });
  }

  point(place) {
    this.at = place;
    this.all.forEach(({ card }, at) => card.setAttribute("aria-current", at === place));
  }
}
