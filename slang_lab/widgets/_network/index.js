// The snip network.

import { newestOnly } from "../_base/channel.js";
import { counted } from "../_base/format.js";
import { defineView } from "../_base/view.js";
import { hearSnips, toggle } from "../_parts/hearing.js";
import { Plane } from "../_parts/plane.js";
import { Drawing } from "./drawing.js";
import { Graph } from "./graph.js";
import { facts, Panel } from "./panel.js";
import { Toolbar } from "./toolbar.js";
import { Trace } from "./trace.js";

class Network {
  state = { graph: null, chosen: [], halo: new Map(), pointed: null };

  constructor(view) {
    this.view = view;
    const height = view.model.get("height");
    view.keys.describe("Click", "Choose a snip and hear it; with Shift, add it");
    view.keys.describe("Drag", "Pan");
    this.plane = new Plane(view, height, {
      draw: (context) => this.drawing.draw(context),
      decorate: (context) => this.#decorate(context),
      hover: (at) => this.point(this.#snipAt(at)),
      click: (at, event) => this.#click(this.#snipAt(at), event),
    });
    this.drawing = new Drawing(view, this.plane, this.state);
    this.trace = new Trace(view, this.drawing);
    this.#bind(view.keys);
    this.panel = new Panel(view, this.drawing, this);
    this.toolbar = new Toolbar(view, this.state, this);
    this.panel.root.style.height = `${height}px`;
    view.body.classList.add("sl-split");
    view.body.append(this.plane.root, this.panel.root);
  }

  #bind(keys) {
    const { view, state } = this;
    this.plane.bindArrows(
      "Go to the next snip",
      () => state.chosen.at(-1),
      (snip) => this.#click(snip, {}),
    );
    keys.bind("Space", "Hear the snip, or stop", () => toggle(view, this.hear));
    keys.bind("h", "Hear the halo's members in turn", this.hearHalo);
    keys.bind("p", "Hear the selected span and trace its path", this.playSpan);
    keys.bind("Escape", "Stop, and choose nothing", () => this.#click(null, {}));
  }

  hear = () => this.#hear(this.state.chosen);
  hearHalo = () => this.#hear([...this.state.halo.keys()]);
  resize = newestOnly((mass) => this.view.select({ mass }));

  playSpan = () => {
    const { span } = this.view.selection;
    return span
      ? this.view.player.play(span)
      : this.view.say("Select a span in another view first.");
  };

  find = (letters) => {
    const snip = this.state.graph.letters.indexOf(letters.toLowerCase());
    if (snip < 0) return this.view.say(`There is no snip ${letters} in this alphabet.`);
    this.plane.reveal(snip);
    return this.#click(snip, {});
  };

  point = (snip) => {
    const { graph, shown } = this.state;
    this.state.pointed = snip;
    this.plane.root.style.cursor = snip == null ? "" : "pointer";
    const whole = `${counted(graph.shores.length, "island")}, ${counted(shown, "edge")} shown`;
    this.view.say(snip == null ? whole : `${graph.letters[snip]}: ${facts(graph, snip)}`);
    this.plane.redecorate();
  };

  #hear(snips) {
    const { alphabet, count } = this.state.graph;
    if (!snips.length) return this.view.say("Choose a snip first.");
    return snips.some((snip) => snip && count[snip]) ? hearSnips(this.view, alphabet, snips) : null;
  }

  #snipAt(at) {
    return at && this.plane.nearest(at, 0.6 * this.drawing.spacing);
  }

  #click(snip, { shiftKey }) {
    const { chosen, graph } = this.state;
    const others = shiftKey ? chosen.filter((each) => each !== snip) : [];
    const adds = snip != null && !(shiftKey && chosen.includes(snip));
    const snips = adds ? [...others, snip] : others;
    if (adds) this.#hear([snip]);
    else this.view.player.stop();
    return this.view.select({ alphabet: graph.alphabet, snips, halo: snips });
  }

  #decorate(context) {
    const { pointed } = this.state;
    this.trace.draw(context);
    if (pointed == null) return;
    this.drawing.snip(context, pointed);
    this.drawing.ring(context, pointed, this.view.theme.ink, 1.5);
  }

  reload = newestOnly(async () => {
    const { view, state } = this;
    const described = await view.request("graph", {
      alphabet: view.selection.alphabet,
      known: state.graph?.key,
    });
    if (described) {
      view.empty(described.key ? null : "The project has no snips yet. Run project.learn() first.");
      if (!described.key) return;
      Object.assign(state, { graph: new Graph(described), pointed: null });
      this.trace.forget();
      this.plane.show(described.places);
    }
    await Promise.all([this.show(), described && this.trace.rest()]);
  });

  async show() {
    const { view, state } = this;
    if (!state.graph) return;
    const isOwn = view.selection.alphabet === state.graph.alphabet;
    state.chosen = isOwn ? view.selection.snips : [];
    state.halo = isOwn ? state.graph.halo(view.selection) : new Map();
    state.kind = view.model.get("edges");
    state.shown = state.graph.shown(state.kind, view.model.get("threshold"));
    this.toolbar.show();
    this.point(state.pointed);
    this.plane.redraw();
    await this.panel.show();
  }
}

export default defineView("network", async (view) => {
  const network = new Network(view);
  const show = () => view.attempt(() => network.show());
  view.on("selection", async ({ changed }) => {
    if (changed.includes("alphabet")) await network.reload();
    else if (changed.some((key) => key !== "playing")) await network.show();
    if (changed.includes("span") && network.state.graph) await network.trace.rest();
  });
  view.on("project", network.reload);
  view.on("theme", show);
  view.onModel("change:edges", show);
  view.onModel("change:threshold", show);
  await network.reload();
});
