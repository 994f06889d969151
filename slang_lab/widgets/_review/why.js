// Why the model gave the current clip its label: evidence over time, and the nearest examples.

import { newestOnly } from "../_base/channel.js";
import { button, element } from "../_base/dom.js";
import { Clip, drawClips, tendClips } from "../_parts/clip.js";

const EXAMPLES = 4;

function evidenceRow({ name, spans }, { start, end }) {
  const most = Math.max(...spans.map(({ score }) => score));
  const share = (seconds) => `${(100 * seconds) / (end - start)}%`;
  const block = (span) => {
    const made = element("span", { title: `${span.label}: ${span.score.toFixed(2)}` }, span.label);
    Object.assign(made.style, {
      left: share(span.start - start),
      width: share(span.end - span.start),
    });
    made.style.setProperty("--sl-weight", `${15 + (50 * span.score) / most}%`);
    return made;
  };
  return [
    element(".sl-note.sl-line", {}, name),
    element(".sl-evidence", {}, ...spans.toReversed().map(block)),
  ];
}

export class Why {
  root = element(".sl-why", { hidden: true });
  #clips = [];

  constructor(view, grid) {
    Object.assign(this, { view, grid });
    this.show = newestOnly(() => this.#show());
    this.button = button("Why? (w)", "Show what made the model decide", () =>
      view.attempt(() => this.#toggle()),
    );
    view.keys.bind("w", "Show why the model gave this label", () => this.#toggle());
    tendClips(view, () => this.#clips);
  }

  #toggle() {
    this.root.hidden = !this.root.hidden;
    this.button.setAttribute("aria-pressed", !this.root.hidden);
    return this.show();
  }

  async #show() {
    const { view } = this;
    const span = this.grid.cards.current?.span;
    if (this.root.hidden || !span) return;
    const { evidence, examples } = await view.request("why", { row: span.row });
    const [clip, ...nearest] = [span, ...examples.slice(0, EXAMPLES)].map(
      (each) => new Clip(view, each),
    );
    this.#clips = [clip, ...nearest];
    this.#clips.forEach((each) => (each.root.onclick = () => each.play()));
    const heading = element("b.sl-line", {}, `What spoke for ${span.label}`);
    const left = element(".sl-reasons", {}, element("span"), heading, element("span"), clip.root);
    const example = ({ root, span: { label, score } }) =>
      element(
        "",
        {},
        root,
        element(".sl-note.sl-line", {}, `${label}, likeness ${score.toFixed(2)}`),
      );
    const right = element(
      ".sl-nearest",
      {},
      element("b", {}, "Nearest training examples"),
      ...nearest.map(example),
    );
    this.root.replaceChildren(left, ...(nearest.length ? [right] : []));
    await Promise.all([drawClips(view, [clip]), drawClips(view, nearest)]);
    if (!clip.picture.error)
      left.append(...evidence.flatMap((row) => evidenceRow(row, clip.picture)));
  }
}
