// Points on a surface that pans and zooms: a slow canvas below, and a quick one on top.

import { clamp, element, oncePerFrame, pointAt, surface } from "../_base/dom.js";

const MARGIN = 30;
const MOST_ZOOM = 40;
const DRAG = 4; // Pixels that a click may slip.
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

export class Plane {
  /** x and y of each point, within -1..1. */
  places = [];
  /** What x and y stand for, if they are measurements. */
  axes = [];
  #zoom = 1;
  #shift = [0, 0];
  #extent = [1, 1];

  /** `on` has `draw(context)`, `decorate(context)`, `hover(at)`, `click(at, event)` and `lasso`. */
  constructor(view, height, on) {
    Object.assign(this, { view, on });
    this.below = element("canvas");
    this.above = element("canvas");
    this.root = element(".sl-plane", {}, this.below, this.above);
    this.root.style.height = `${height}px`;
    this.redecorate = oncePerFrame(() => this.count && on.decorate(surface(this.above)));
    this.redraw = oncePerFrame(() => {
      if (!this.count) return;
      this.#measure();
      on.draw(surface(this.below));
      on.decorate(surface(this.above));
    });
    view.on("theme", this.redraw);
    view.on("resize", this.redraw);
    this.#followPointer();
    this.#followWheel();
    const zoom = (key) => this.zoom(key === "-" ? 1 / 1.5 : 1.5, this.#middle());
    view.keys.bind(["+", "=", "-"], "Zoom in or out", zoom, ["+", "-"]);
    view.keys.bind("0", "Show everything", () => this.reset());
  }

  get count() {
    return this.places.length / 2;
  }

  show(places) {
    this.places = places;
    this.#extent = [0.1, 0.1];
    places.forEach(
      (value, at) => (this.#extent[at % 2] = Math.max(this.#extent[at % 2], value, -value)),
    );
    this.#measure();
    this.redraw();
  }

  reset() {
    this.#zoom = 1;
    this.#shift = [0, 0];
    this.redraw();
  }

  #measure() {
    [this.width, this.height] = [this.root.clientWidth, this.root.clientHeight];
    const fits = [this.width, this.height].map(
      (side, at) => (side / 2 - MARGIN) / this.#extent[at],
    );
    // The picture stretches a little to fill its frame.
    this.scales = fits.map(
      (fit) => Math.max(Math.min(fit, 1.25 * Math.min(...fits)), 1) * this.#zoom,
    );
  }

  #middle() {
    return { x: this.width / 2, y: this.height / 2 };
  }

  /** The pixel of the place 0, 0. */
  get origin() {
    return [this.width / 2 + this.#shift[0], this.height / 2 + this.#shift[1]];
  }

  x(point) {
    return this.width / 2 + this.#shift[0] + this.places[2 * point] * this.scales[0];
  }

  y(point) {
    return this.height / 2 + this.#shift[1] - this.places[2 * point + 1] * this.scales[1];
  }

  /** The point of least `cost(dx, dy)` from a place, if any costs less than `most`. */
  #best({ x, y }, most, cost) {
    let found = null;
    for (let point = 0; point < this.count; point += 1) {
      const price = cost(this.x(point) - x, this.y(point) - y, point);
      if (price < most) [found, most] = [point, price];
    }
    return found;
  }

  nearest(at, reach = Infinity) {
    return this.#best(at, reach, (dx, dy) => Math.hypot(dx, dy));
  }

  /** Let the arrow keys walk from the point that `current` gives to its neighbours. */
  bindArrows(description, current, go) {
    this.view.keys.bind(Object.keys(ARROWS), description, (key) => {
      const [from, [right, down]] = [current(), ARROWS[key]];
      const cost = (dx, dy) => {
        const along = dx * right + dy * down;
        return along > 0.01 ? along + 2.5 * Math.abs(dx * down - dy * right) : Infinity;
      };
      const to =
        from == null
          ? this.nearest(this.#middle())
          : this.#best({ x: this.x(from), y: this.y(from) }, Infinity, cost);
      if (to == null) return null;
      this.reveal(to);
      return go(to);
    });
  }

  reveal(point) {
    const inward = (at, side) => clamp(at, MARGIN, side - MARGIN) - at;
    this.#pan(inward(this.x(point), this.width), inward(this.y(point), this.height));
  }

  zoom(factor, { x, y }) {
    const before = this.#zoom;
    this.#zoom = clamp(before * factor, 1, MOST_ZOOM);
    const grown = this.#zoom / before - 1;
    this.#measure();
    const [dx, dy] = [x - this.width / 2 - this.#shift[0], y - this.height / 2 - this.#shift[1]];
    this.#pan(-dx * grown, -dy * grown);
  }

  #pan(...by) {
    const reach = [this.width, this.height].map((side) => (side / 2) * (this.#zoom - 1));
    this.#shift = this.#shift.map((value, at) => clamp(value + by[at], -reach[at], reach[at]));
    this.redraw();
  }

  #followWheel() {
    const zoom = (event) => {
      // Until the view has been clicked, the wheel scrolls the notebook.
      if (!event.ctrlKey && !this.view.root.contains(document.activeElement)) return;
      if (this.#zoom === 1 && event.deltaY > 0 && !event.ctrlKey) return;
      event.preventDefault();
      this.zoom(Math.exp(-clamp(event.deltaY, -60, 60) / 250), pointAt(event, this.root));
    };
    this.root.addEventListener("wheel", zoom, { passive: false });
    this.view.keys.describe("Wheel", "Zoom");
  }

  #followPointer() {
    const { root, on, view } = this;
    let drag = null;
    root.onpointerdown = (event) => {
      if (event.button > 1 || !this.count) return;
      root.setPointerCapture(event.pointerId);
      const lassoes = on.lasso && !event.altKey && event.button === 0;
      drag = { trail: [pointAt(event, root)], moved: false, lassoes };
    };
    root.onpointermove = (event) => {
      const at = pointAt(event, root);
      if (!drag) return this.count && on.hover(at);
      const [first, last] = [drag.trail[0], drag.trail.at(-1)];
      drag.moved ||= Math.hypot(at.x - first.x, at.y - first.y) > DRAG;
      drag.trail.push(at);
      if (!drag.moved) return null;
      if (!drag.lassoes) return this.#pan(at.x - last.x, at.y - last.y);
      this.outline = drag.trail;
      return this.redecorate();
    };
    root.onpointerup = root.onpointercancel = (event) => {
      const ended = drag;
      drag = this.outline = null;
      this.redecorate();
      if (!ended || event.type === "pointercancel") return;
      if (!ended.moved) view.attempt(() => on.click(ended.trail[0], event));
      else if (ended.lassoes) view.attempt(() => on.lasso(this.#inside(ended.trail), event));
    };
    root.onpointerleave = () => this.count && on.hover(null);
    // JupyterLab would take Shift and a press as choosing a range of cells.
    root.onmousedown = (event) => {
      if (!event.shiftKey) return;
      event.preventDefault();
      event.stopPropagation();
    };
  }

  #inside(outline) {
    const crossings = (x, y) =>
      outline.filter((a, at) => {
        const b = outline.at(at - 1);
        return a.y > y !== b.y > y && x < a.x + ((y - a.y) * (b.x - a.x)) / (b.y - a.y);
      }).length;
    const points = Array.from({ length: this.count }, (_, point) => point);
    return points.filter((point) => crossings(this.x(point), this.y(point)) % 2);
  }
}

export function disc(context, x, y, radius) {
  context.beginPath();
  context.arc(x, y, radius, 0, 2 * Math.PI);
}
