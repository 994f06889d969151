// The network's controls, each with its key.

import { button, clamp, element, menu, slider } from "../_base/dom.js";
import { percent } from "./panel.js";

const KINDS = ["confusion", "similarity", "succession"];
const MASSES = [
  0, 0.3, 0.4, 0.5, 0.6, 0.7, 0.75, 0.8, 0.85, 0.9, 0.93, 0.95, 0.97, 0.98, 0.99, 0.995, 1,
];
const STEPS = 100;

export class Toolbar {
  constructor(view, state, actions) {
    Object.assign(this, { view, state, actions });
    const steps = (max) => ({ min: 0, max, step: 1, value: 0 });
    this.alphabet = menu("Alphabet", [], null, (alphabet) =>
      view.select({ alphabet, snips: [], halo: [] }),
    );
    this.kind = menu("Edges", KINDS, null, (kind) => this.#set({ edges: kind, threshold: null }));
    this.threshold = slider("Threshold", steps(STEPS), (step) => this.#cut(step));
    this.mass = slider("Halo", steps(MASSES.length - 1), (step) => actions.resize(MASSES[step]));
    this.threshold.append((this.cutAt = element("output")));
    this.mass.append((this.massAt = element("output")));
    this.find = element("input", {
      type: "text",
      placeholder: "Snip (/)",
      "aria-label": "Find a snip",
    });
    this.find.onkeydown = (event) => this.#type(event);
    this.play = button(
      "▶ Selected span",
      "Hear the selected span and trace its path (p)",
      actions.playSpan,
    );
    this.play.classList.add("sl-kernel");
    const controls = [this.alphabet, this.kind, this.threshold, this.mass];
    view.toolbar.append(...controls, element(".sl-spacer"), this.find, this.play);
    this.#bind(view.keys);
  }

  #bind(keys) {
    const nudge = ({ input }, by) => {
      input.valueAsNumber += by;
      input.oninput();
    };
    const next = () => KINDS[(KINDS.indexOf(this.state.kind) + 1) % KINDS.length];
    keys.bind(["[", "]"], "Shrink or grow the halo", (key) =>
      nudge(this.mass, key === "[" ? -1 : 1),
    );
    keys.bind("e", "Change the kind of edges", () => this.#set({ edges: next(), threshold: null }));
    keys.bind([",", "."], "Lower or raise their threshold", (key) =>
      nudge(this.threshold, key === "," ? -5 : 5),
    );
    keys.bind("/", "Find a snip by its letters", () => this.find.focus({ preventScroll: true }));
  }

  #set(traits) {
    Object.entries(traits).forEach(([key, value]) => this.view.model.set(key, value));
    this.view.model.save_changes();
  }

  /** Equal steps change the number of edges visibly, whatever the spread of their weights. */
  #cut(step) {
    const { weights } = this.state.graph.edges[this.state.kind];
    const rank = Math.round((1 - step / STEPS) ** 2 * (weights.length - 1));
    if (weights.length) this.#set({ threshold: weights[rank] });
  }

  #type(event) {
    if (!["Enter", "Escape"].includes(event.key)) return;
    event.stopPropagation();
    const typed = this.find.value.trim();
    this.find.value = "";
    this.view.focus();
    if (event.key === "Enter" && typed) this.actions.find(typed);
  }

  show() {
    const { graph, kind, shown } = this.state;
    const { mass, span } = this.view.selection;
    const { weights } = graph.edges[kind];
    const least = this.view.model.get("threshold") ?? weights[shown - 1] ?? 0;
    this.alphabet.offer(graph.alphabets, graph.alphabet);
    this.kind.input.value = kind;
    this.threshold.input.value =
      STEPS * (1 - Math.sqrt(clamp((shown - 1) / (weights.length - 1), 0, 1)));
    this.cutAt.value = kind === "similarity" ? least.toPrecision(2) : percent(least);
    this.mass.input.value = MASSES.findIndex((each) => each >= mass);
    this.massAt.value = `${Number((100 * mass).toFixed(1))}%`;
    this.play.disabled = !span;
  }
}
