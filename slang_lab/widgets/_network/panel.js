// Beside the network: how to read it, or the chosen snip and the members of its halo.

import { newestOnly } from "../_base/channel.js";
import { button, element } from "../_base/dom.js";
import { counted, frequency } from "../_base/format.js";
import { Clip, drawClips, tendClips } from "../_parts/clip.js";
import { css } from "../_parts/colors.js";
import { hearSnips, selectSpan, snipAt, whilePlaying } from "../_parts/hearing.js";

const EXAMPLES = 3;
const MOST_LISTED = 100;
const MEANINGS = {
  confusion: "A line joins snips that turn into each other when the frames start a little later.",
  similarity: "A line joins snips whose features are alike.",
  succession: "An arrow leads to a snip that often comes next.",
};

export const percent = (share) => `${Number((100 * share).toPrecision(share < 0.01 ? 1 : 2))}%`;

export function facts(graph, snip) {
  if (!graph.count[snip])
    return snip ? "Not in these recordings" : "Silence, of which there is none";
  const share = `${percent(graph.count[snip] / graph.total)} of frames`;
  if (!snip) return `Silence, ${share}`;
  return `${share}, ${Math.round(graph.level[snip])} dB, peak at ${frequency(graph.peak[snip])}`;
}

export class Panel {
  root = element(".sl-side");
  #examples = element(".sl-examples");
  #clips = [];
  #rows = new Map();
  #exemplified = null;

  constructor(view, drawing, actions) {
    Object.assign(this, { view, drawing, actions, state: drawing.state });
    this.fetch = newestOnly((snip) => this.#fetch(snip));
    tendClips(view, () => this.#clips);
    whilePlaying(view, (...sound) => {
      const heard = snipAt(...sound);
      this.#rows.forEach((row, snip) => row.setAttribute("aria-current", snip === heard));
    });
  }

  async show() {
    const { graph, chosen, halo, kind } = this.state;
    const note = (text) => element(".sl-note", {}, text);
    if (!chosen.length) {
      this.root.replaceChildren(
        element(".sl-heading", {}, counted(graph.snips.length, "snip")),
        note(
          "Each is the symbol of a moment of sound. The larger it is, the more often it occurs.",
        ),
        note("Each island is a community of snips that are confused with each other."),
        note(MEANINGS[kind]),
        element("", {}, "Click a snip to hear it and to see its halo."),
      );
      return;
    }
    const alone = chosen.length === 1;
    this.#rows = new Map(
      [...halo].slice(0, MOST_LISTED).map((each) => [each[0], this.#member(...each)]),
    );
    this.#examples.hidden = !alone;
    this.root.replaceChildren(
      element(".sl-heading.sl-line", {}, chosen.map((snip) => graph.letters[snip]).join(" ")),
      note(alone ? facts(graph, chosen[0]) : counted(chosen.length, "snip")),
      this.#examples,
      element(
        ".sl-wrap",
        {},
        button("▶ Snip", "Hear its exemplars (Space)", this.actions.hear),
        button("▶ Halo", "Hear each member in turn (h)", this.actions.hearHalo),
      ),
      element("b", {}, `Halo of ${counted(halo.size, "snip")}`),
      element(".sl-members", {}, ...this.#rows.values()),
    );
    if (alone) await this.fetch(chosen[0]);
  }

  #member(snip, chance) {
    const { graph, halo } = this.state;
    const [dot, bar] = [element("i.sl-dot"), element("i.sl-chance")];
    dot.style.background = css(this.drawing.color(snip));
    bar.style.width = `${(100 * chance) / (halo.values().next().value || 1)}%`;
    const hear = () => hearSnips(this.view, graph.alphabet, [snip]);
    const about = { type: "button", title: `Hear ${graph.letters[snip]}`, onclick: hear };
    const cells = [
      dot,
      element("b", {}, graph.letters[snip]),
      element("span", {}, bar),
      percent(chance),
    ];
    const row = element("button.sl-entry", about, ...cells);
    row.onpointerenter = () => this.actions.point(snip);
    row.onpointerleave = () => this.actions.point(null);
    return row;
  }

  async #fetch(snip) {
    const { view } = this;
    const { alphabet, key } = this.state.graph;
    if (this.#exemplified === `${key} ${snip}`) return;
    const spans = await view.request("exemplars", { alphabet, snip });
    this.#clips = spans.slice(0, EXAMPLES).map((span) => new Clip(view, span));
    for (const clip of this.#clips) {
      clip.root.onclick = () =>
        Promise.all([clip.play({ context: true }), selectSpan(view, clip.span)]);
    }
    this.#examples.replaceChildren(...this.#clips.map((clip) => clip.root));
    await drawClips(view, this.#clips, { context: spans[0] && spans[0].end - spans[0].start });
    this.#exemplified = `${key} ${snip}`;
  }
}
