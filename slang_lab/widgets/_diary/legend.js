// The places and lanes with their totals. Pointing at one shows its days and hours.

import { element } from "../_base/dom.js";
import { css } from "../_parts/colors.js";
import { colorOf, total } from "./drawing.js";

const WORKING = "…";

export class Legend {
  root = element(".sl-legend");
  #pinned = null;

  /** `choose(place)` is called when a place is clicked. */
  constructor(view, chart, choose) {
    Object.assign(this, { view, chart, choose });
    view.on("theme", () => chart.days && this.show());
  }

  show() {
    const { places, lanes } = this.chart.days;
    const isPinned = ({ name, hue }) =>
      this.#pinned && (hue === undefined ? name === this.#pinned.name : hue === this.#pinned.hue);
    this.#pinned = [...places, ...lanes].find(isPinned) ?? null;
    const awaited = Object.entries(this.view.model.get("finding") ?? {});
    this.root.replaceChildren(
      element(".sl-wrap", {}, ...places.map((place) => this.#chip(place))),
      element(
        ".sl-wrap",
        {},
        ...lanes.map((lane) => this.#chip(lane)),
        ...awaited.map(([name, state]) => this.#awaited(name, state)),
      ),
    );
    this.#point(null);
  }

  pin(what) {
    this.#pinned = what;
    this.show();
  }

  #point(what) {
    this.chart.focus = what ?? this.#pinned;
    this.chart.redraw();
  }

  #chip(what) {
    const swatch = element(what.visits ? "span.sl-dot" : "span.sl-dash");
    swatch.style.background = css(colorOf(what, this.chart.days.overview, this.view.theme));
    const onclick = () => {
      this.pin(what === this.#pinned ? null : what);
      this.view.focus();
      if (this.#pinned?.visits) this.choose(what);
    };
    const pointing = {
      onpointerenter: () => this.#point(what),
      onpointerleave: () => this.#point(null),
    };
    return element(
      "button.sl-chip",
      { type: "button", "aria-current": what === this.#pinned, onclick, ...pointing },
      swatch,
      element("span.sl-line", { title: what.name }, what.name),
      element("span.sl-note", {}, total(what.seconds)),
    );
  }

  #awaited(name, state) {
    const onclick = () => this.view.attempt(() => this.view.request("find", { names: [name] }));
    const text = state === WORKING ? `Finding ${name}…` : `Find ${name}${state && " again"}`;
    const about = { type: "button", disabled: state === WORKING, onclick };
    const problem = state !== WORKING && state && element("span.sl-failed", {}, state);
    return element("button.sl-chip.sl-awaited", about, text, problem);
  }
}
