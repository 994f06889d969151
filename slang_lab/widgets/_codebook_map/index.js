// The codebook map.

import { newestOnly } from "../_base/channel.js";
import { button, element, menu } from "../_base/dom.js";
import { counted } from "../_base/format.js";
import { historyButtons } from "../_base/history.js";
import { defineView } from "../_base/view.js";
import { hearSnips, selectSpan, toggle, whilePlaying } from "../_parts/hearing.js";
import { LabelBox } from "../_parts/labelling.js";
import { Plane } from "../_parts/plane.js";
import { coloring } from "./coloring.js";
import { Drawing } from "./drawing.js";
import { Preview } from "./preview.js";
import { spoken } from "./rulers.js";
import { settle } from "./settling.js";

const REACH = 14;
const COLORS = [
  ["label", "label"],
  ["level", "level"],
  ["time", "time of day"],
  ["snip", "snip"],
];

class CodebookMap {
  state = {
    points: null,
    labels: null,
    columns: [],
    grouped: null,
    orders: new Map(),
    lassoed: new Set(),
    current: null,
    pointed: null,
  };

  constructor(view) {
    this.view = view;
    view.keys.describe("Click", "Hear a point");
    view.keys.describe("Drag", "Lasso; with Shift add to it, with Alt pan");
    this.plane = new Plane(view, view.model.get("height"), {
      draw: (context) => this.drawing.draw(context),
      decorate: (context) => this.drawing.decorate(context),
      hover: (at) => this.#point(at && this.plane.nearest(at, REACH)),
      click: (at, { shiftKey }) => this.#click(this.plane.nearest(at, REACH), shiftKey),
      lasso: (points, { shiftKey }) =>
        this.lasso(shiftKey ? [...this.state.lassoed, ...points] : points),
    });
    this.drawing = new Drawing(view, this.plane, this.state);
    this.preview = new Preview(view, this.state);
    this.#bind(view.keys);
    this.labelBox = new LabelBox(view, "Label (Enter)", (label) => this.#label(label));
    this.labelBox.bindDigits("Label what is in the lasso");
    this.#build();
    whilePlaying(view, this.plane.redecorate);
  }

  #build() {
    const { view } = this;
    const act = (text, title, work) => button(text, title, () => view.attempt(work));
    this.alphabet = menu("Alphabet", [], null, (alphabet) =>
      view.select({ alphabet, snips: [], halo: [] }),
    );
    this.color = menu("Colour", [], null, (kind) => this.#setColor(kind));
    this.axes = ["Across", "Up"].map((text, side) =>
      menu(text, [], null, (name) => this.#setAxis(side, name)),
    );
    [this.note, this.legend, this.held] = [
      element(".sl-method.sl-note.sl-line"),
      element(".sl-legend"),
      element("b"),
    ];
    view.toolbar.append(
      this.alphabet,
      this.color,
      element(".sl-group.sl-kernel", {}, ...this.axes),
      this.note,
      element(
        ".sl-group.sl-kernel",
        {},
        act("▶ Original", "Hear the selected span (o)", () => this.#compare("sound")),
        act("▶ Rebuilt", "Hear it rebuilt from its snips' exemplars (r)", () =>
          this.#compare("rebuilt"),
        ),
      ),
    );
    const side = element(".sl-side", {}, this.preview.root, this.legend);
    side.style.height = this.plane.root.style.height;
    const edits = [
      this.held,
      this.labelBox.root,
      this.labelBox.chips,
      ...historyButtons(view),
    ];
    view.body.append(
      element(".sl-split", {}, this.plane.root, side),
      element(".sl-toolbar.sl-below.sl-kernel", {}, ...edits),
    );
  }

  #bind(keys) {
    const { view, state } = this;
    const next = () =>
      this.kinds[
        (this.kinds.findIndex(([kind]) => kind === view.model.get("color")) + 1) % this.kinds.length
      ];
    this.plane.bindArrows(
      "Go to the next point",
      () => state.current,
      (point) => this.#go(point),
    );
    keys.bind("Space", "Hear the point, or stop", () =>
      toggle(view, () => state.current == null || this.#go(state.current)),
    );
    keys.bind(
      "s",
      "Put the point in the lasso, or take it out",
      () => state.current == null || this.#click(state.current, true),
    );
    keys.bind("g", "Grow the lasso by the nearest points", () => this.#grow());
    keys.bind("c", "Change the colouring", () => this.#setColor(next()[0]));
    keys.bind(["o", "r"], "Hear the selected span: original or rebuilt", (key) =>
      this.#compare(key === "o" ? "sound" : "rebuilt"),
    );
    keys.bind("Escape", "Stop, and empty the lasso", () => this.#click(null));
  }

  get kinds() {
    const { points, columns } = this.state;
    const measured = this.#measures.filter(([name]) => name !== "level");
    const own = points.letters ? COLORS : [...COLORS.slice(0, -1), ...measured];
    return [...own, ...columns.map((name) => [name, name])];
  }

  get #measures() {
    return Object.keys(this.state.points.measures ?? {}).map((name) => [name, spoken(name)]);
  }

  /** Both axes are measurements, or neither is. */
  #setAxis(side, name) {
    const { model } = this.view;
    const others = this.#measures.map(([other]) => other).filter((other) => other !== name);
    const axes = [0, 1].map((at) => (at === side ? name : (model.get("axes")[at] ?? others[0])));
    model.set("axes", name ? axes : []);
    model.save_changes();
  }

  /** Lay the points out as `placement` says, until another comes. */
  place(placement) {
    const { view, plane } = this;
    this.placement = placement;
    this.axes.forEach((each, side) => {
      each.hidden = !this.#measures.length;
      each.offer([["", "likeness"], ...this.#measures], placement.axes[side]?.name ?? "");
    });
    plane.reset();
    const isCurrent = () => this.placement === placement;
    view.attempt(() => settle(view, plane, placement, this.note, isCurrent));
  }

  #setColor(kind) {
    this.view.model.set("color", kind);
    this.view.model.save_changes();
  }

  recolor() {
    const { view, state } = this;
    if (!state.points) return;
    this.color.offer(this.kinds, view.model.get("color"));
    const choose = (points) => view.attempt(() => this.lasso(points));
    state.coloring = coloring(this.color.input.value || "label", state, view.theme, choose);
    this.legend.replaceChildren(...state.coloring.legend);
    this.plane.redraw();
  }

  #point(point) {
    if (point === this.state.pointed) return;
    this.state.pointed = point;
    this.plane.redecorate();
    const shown = point ?? this.state.current;
    if (shown != null) this.view.attempt(() => this.preview.show(shown));
  }

  #click(point, adds) {
    const { lassoed } = this.state;
    if (point != null && !adds) return this.#go(point);
    if (point != null) return this.lasso(lassoed.delete(point) ? lassoed : lassoed.add(point));
    this.view.player.stop();
    this.state.current = null;
    return this.lasso([]);
  }

  async #go(point) {
    const { view, state } = this;
    const { alphabet } = state.points;
    state.current = point;
    this.plane.redecorate();
    if (alphabet) {
      hearSnips(view, alphabet, [point + 1]);
      if (!state.lassoed.size) view.select({ alphabet, snips: [point + 1], halo: [] });
    } else {
      const span = await view.request("span", { point });
      view.player.play(span);
      selectSpan(view, span);
    }
    await this.preview.show(point);
  }

  /** A lasso for the keyboard: half as many points again, those nearest to the current one. */
  #grow() {
    const { plane } = this;
    const { current, lassoed } = this.state;
    if (current == null) return this.view.say("Go to a point first, with the arrow keys.");
    const distance = (point) =>
      Math.hypot(plane.x(point) - plane.x(current), plane.y(point) - plane.y(current));
    const others = Array.from({ length: plane.count }, (_, point) => point).filter(
      (point) => !lassoed.has(point),
    );
    const nearest = others
      .sort((a, b) => distance(a) - distance(b))
      .slice(0, Math.max(lassoed.size >> 1, 3));
    return this.lasso([...lassoed, ...nearest]);
  }

  async lasso(chosen, { quiet = false } = {}) {
    const { view, state } = this;
    const lassoed = (state.lassoed = new Set(chosen));
    const [points, { alphabet }] = [[...lassoed], state.points];
    this.plane.redraw();
    if (alphabet && !quiet)
      view.select({ alphabet, snips: points.map((point) => point + 1), halo: [] });
    const count = await view.request("lasso", { points });
    if (lassoed !== state.lassoed) return;
    const snips = `${counted(points.length, "snip")}, which make ${counted(count, "sound")}`;
    this.held.textContent = points.length
      ? alphabet
        ? snips
        : counted(count, "span")
      : "Lasso some points";
  }

  async #label(label) {
    const { view, state } = this;
    if (!state.lassoed.size) return view.say("Draw round some points first.");
    const count = await view.save("label", {
      key: state.points.key,
      points: [...state.lassoed],
      label,
    });
    view.say(`Annotated ${counted(count, "span")} as ${label}.`);
    return this.lasso([]);
  }

  async #compare(method) {
    const { view } = this;
    if (!view.selection.span) await selectSpan(view, await view.request("passage"));
    view.say(
      method === "sound" ? "The original." : "Rebuilt: each frame is an exemplar of its snip.",
    );
    await view.player.play(view.selection.span, { method });
  }

  placeAgain = newestOnly(async () =>
    this.place(await this.view.request("placement", { axes: this.view.model.get("axes") })),
  );

  reload = newestOnly(async () => {
    const { view, state } = this;
    const { empty, points, offered, ...shown } = await view.request("contents", {
      known: state.points?.key,
      color: view.model.get("color"),
    });
    view.empty(empty);
    if (empty) return;
    Object.assign(state, shown, points && { points, current: null, pointed: null });
    this.labelBox.offer(offered);
    this.recolor();
    if (!points) return;
    this.alphabet.hidden = !points.alphabet;
    this.alphabet.offer(points.alphabets ?? [], points.alphabet);
    this.place(points);
    view.say(counted(this.plane.count, points.alphabet ? "snip" : "span"));
    await this.lasso([], { quiet: true });
  });
}

export default defineView("map", async (view) => {
  const map = new CodebookMap(view);
  view.on("selection", ({ changed }) => {
    if (changed.includes("halo")) map.plane.redraw();
    return changed.includes("alphabet") && map.reload();
  });
  view.on("project", map.reload);
  view.on("theme", () => map.recolor());
  view.onModel("change:color", () => view.attempt(map.reload));
  view.onModel("change:axes", () => view.attempt(map.placeAgain));
  await map.reload();
});
