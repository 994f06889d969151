// The network, in which the present snip glows with its halo.

import { Drawing } from "../_network/drawing.js";
import { Graph } from "../_network/graph.js";
import { channels, css } from "../_parts/colors.js";
import { hearSnips } from "../_parts/hearing.js";
import { Plane } from "../_parts/plane.js";

const HEIGHT = 320;

export class Glow {
  graph = null;
  #rest = { chosen: [], halo: new Map(), kind: "confusion" };
  #present = { chosen: [], halo: new Map() };

  constructor(view) {
    this.plane = new Plane(view, HEIGHT, {
      draw: (context) => {
        below.draw(context);
        context.fillStyle = css(channels(view.theme.paper), 0.55);
        context.fillRect(0, 0, this.plane.width, this.plane.height);
      },
      decorate: (context) => above.lit(context),
      hover: () => {},
      click: (at) => {
        const snip = this.plane.nearest(at, 0.6 * below.spacing);
        return this.graph.audible[snip] && hearSnips(view, this.graph.alphabet, [snip]);
      },
    });
    const below = new Drawing(view, this.plane, this.#rest);
    const above = new Drawing(view, this.plane, this.#present);
  }

  load(described) {
    const graph = (this.graph = new Graph(described));
    Object.assign(this.#rest, { graph, shown: graph.shown("confusion") });
    Object.assign(this.#present, { graph, chosen: [], halo: new Map() });
    this.plane.show(described.places);
  }

  light(snip, halo) {
    if (snip === this.#present.chosen[0]) return;
    const chosen = [snip];
    Object.assign(this.#present, { chosen, halo: this.graph.halo({ snips: chosen, halo }) });
    this.plane.root.dataset.heard = this.graph.letters[snip];
    this.plane.redecorate();
  }
}
