// The list of patterns, and a pattern's snips in their colours.

import { element } from "../_base/dom.js";
import { duration } from "../_base/format.js";
import { inkOn } from "../_base/theme.js";
import { channels } from "../_parts/colors.js";

export function spelled({ letters, colors }, withLetters) {
  return letters.map((text, at) => {
    const made = element("span", {}, withLetters && text);
    if (colors[at])
      Object.assign(made.style, { background: colors[at], color: inkOn(...channels(colors[at])) });
    return made;
  });
}

export class Ranking {
  constructor(patterns, choose) {
    this.names = patterns.map(() => element("span.sl-name.sl-line"));
    this.entries = patterns.map((pattern, at) =>
      element(
        "button.sl-entry",
        { type: "button", tabIndex: -1, onclick: () => choose(at) },
        element("b.sl-line", { title: pattern.label }, pattern.label || "no label"),
        this.names[at],
        element(
          "span.sl-note",
          {},
          `${pattern.count.toLocaleString("en")} × ${duration(pattern.duration)}`,
        ),
        element(".sl-ribbon", {}, ...spelled(pattern, false)),
      ),
    );
    this.root = element(".sl-ranking", {}, ...this.entries);
  }

  point(chosen) {
    this.entries.forEach((entry, at) => entry.setAttribute("aria-current", at === chosen));
    // Only the list scrolls, where scrollIntoView would move the notebook too.
    const { offsetTop, offsetHeight } = this.entries[chosen];
    const least = offsetTop + offsetHeight - this.root.clientHeight;
    this.root.scrollTop = Math.min(Math.max(this.root.scrollTop, least), offsetTop);
  }

  name(names) {
    names.forEach((text, at) => (this.names[at].textContent = text && `✓ ${text}`));
  }
}
