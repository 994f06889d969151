// A few spans to see and hear, each with a title and a line about it.

import { element } from "../_base/dom.js";
import { defineView } from "../_base/view.js";
import { Cards } from "../_parts/cards.js";

export default defineView("gallery", async (view) => {
  const spans = await view.request("spans");
  const cards = new Cards(view, {
    caption: (span) => span.title,
    click: (at) => cards.all[at].play(),
  });
  view.body.append(cards.root);
  cards.show(spans, await cards.pictures(spans));
  cards.all.forEach(({ card, span }) => {
    card.append(element(".sl-told", {}, span.told));
    Object.assign(card, { tabIndex: 0, role: "button" });
  });
  view.keys.bind(["Space", "Enter"], "Hear the sound", (_, { target }) => target.click());
});
