// The network's picture: islands, edges, the halo's glow, and the snips on top.

import { inkOn } from "../_base/theme.js";
import { categoryColor, channels, css, mixed } from "../_parts/colors.js";
import { disc } from "../_parts/plane.js";

const LARGEST_RADIUS = 30;
const LEAST_LETTERED = 6.5;
const BEND = 0.14;
const GLOW = { dark: [255, 196, 64], light: [255, 170, 0] };

export class Drawing {
  /** `state` has `graph`, `halo` (a Map of probabilities), `chosen`, `kind` and `shown`. */
  constructor(view, plane, state) {
    Object.assign(this, { view, plane, state });
  }

  get spacing() {
    return this.state.graph.spacing * Math.min(...this.plane.scales);
  }

  radius(snip) {
    return Math.min(0.5 * this.spacing, LARGEST_RADIUS) * this.state.graph.sizes[snip];
  }

  color(snip) {
    const { palette, community } = this.state.graph;
    return snip ? categoryColor(palette, community[snip], this.view.theme) : [128, 128, 128];
  }

  draw(context) {
    const { graph, halo } = this.state;
    this.paper = channels(this.view.theme.paper);
    Object.assign(context, { lineCap: "round", lineJoin: "round" });
    graph.shores.forEach((shore) => this.#island(context, shore));
    this.#edges(context);
    graph.snips.forEach((snip) => halo.has(snip) || this.snip(context, snip, halo.size ? 0.42 : 0));
    this.lit(context);
  }

  /** The chosen snips in their halo, over whatever is drawn already. */
  lit(context) {
    this.paper = channels(this.view.theme.paper);
    this.#glow(context);
    this.#spokes(context);
    this.state.halo.forEach((_, snip) => this.snip(context, snip));
    this.state.chosen.forEach((snip) => this.ring(context, snip, this.view.theme.ink, 2));
  }

  #island(context, shore) {
    const { plane } = this;
    const tint = css(mixed(this.paper, this.color(shore[0]), this.state.halo.size ? 0.06 : 0.1));
    Object.assign(context, { fillStyle: tint, strokeStyle: tint, lineWidth: 1.45 * this.spacing });
    context.beginPath();
    shore.forEach((snip) => context.lineTo(plane.x(snip), plane.y(snip)));
    context.lineTo(plane.x(shore[0]), plane.y(shore[0]) + 0.01);
    context.fill();
    context.stroke();
  }

  /** Start a path that bows to the left on its way, so that there and back lie apart. */
  curve(context, from, to) {
    const { plane } = this;
    const [x, y] = [plane.x(from), plane.y(from)];
    const [dx, dy] = [plane.x(to) - x, plane.y(to) - y];
    const [bowX, bowY] = [dx / 2 + BEND * dy, dy / 2 - BEND * dx];
    context.beginPath();
    context.moveTo(x, y);
    context.quadraticCurveTo(x + bowX, y + bowY, x + dx, y + dy);
    return { x: x + dx, y: y + dy, angle: Math.atan2(dy - bowY, dx - bowX) };
  }

  #edges(context) {
    const { graph, kind, shown, halo, chosen } = this.state;
    const { ends, weights } = graph.edges[kind];
    const weakest = weights[shown - 1];
    const faint = channels(this.view.theme.faint);
    for (let edge = shown - 1; edge >= 0; edge -= 1) {
      const [from, to] = [ends[2 * edge], ends[2 * edge + 1]];
      const strength = ((weights[edge] - weakest) / (weights[0] - weakest || 1)) ** 0.7;
      const inside = graph.community[from] === graph.community[to];
      const own = kind !== "confusion" && (chosen.includes(from) || chosen.includes(to));
      const alpha = (inside ? 0.4 + 0.5 * strength : 0.2 + 0.4 * strength) * (halo.size ? 0.45 : 1);
      const style = own ? this.view.theme.ink : css(inside ? this.color(from) : faint, alpha);
      Object.assign(context, {
        strokeStyle: style,
        fillStyle: style,
        lineWidth: 0.8 + 1.7 * strength,
      });
      const end = this.curve(context, from, to);
      context.stroke();
      if (kind === "succession") this.#arrow(context, end, this.radius(to) + 1, 3.5 + 3 * strength);
    }
  }

  #arrow(context, { x, y, angle }, before, length) {
    context.save();
    context.translate(x, y);
    context.rotate(angle);
    context.beginPath();
    context.moveTo(-before, 0);
    context.lineTo(-before - length, length / 2);
    context.lineTo(-before - length, -length / 2);
    context.fill();
    context.restore();
  }

  /** A soft light around a snip, whose `strength` runs from 0 to 1. */
  shine(context, snip, strength, color) {
    const [x, y] = [this.plane.x(snip), this.plane.y(snip)];
    const reach = this.radius(snip) + Math.min(this.spacing, 70) * (0.65 + 1.5 * strength);
    const light = context.createRadialGradient(x, y, this.radius(snip) / 2, x, y, reach);
    for (const stop of [0, 0.2, 0.4, 0.6, 0.8, 1]) {
      light.addColorStop(stop, css(color, (0.65 + 0.3 * strength) * (1 - stop) ** 2));
    }
    context.fillStyle = light;
    disc(context, x, y, reach);
    context.fill();
  }

  #glow(context) {
    const { dark } = this.view.theme;
    const [most] = this.state.halo.values();
    const crowd = Math.min(3 / Math.sqrt(this.state.halo.size), 1);
    context.save();
    context.globalCompositeOperation = dark ? "screen" : "source-over";
    context.globalAlpha = Math.min((dark ? 0.55 : 0.75) + 0.45 * crowd, 1);
    this.state.halo.forEach((chance, snip) =>
      this.shine(
        context,
        snip,
        crowd * (chance / (most || 1)) ** 0.35,
        GLOW[dark ? "dark" : "light"],
      ),
    );
    context.restore();
  }

  #spokes(context) {
    const { chosen, halo } = this.state;
    if (chosen.length !== 1) return;
    const color = this.view.theme.dark ? [255, 240, 200] : channels(this.view.theme.glow);
    halo.forEach((chance, snip) => {
      context.strokeStyle = css(color, 0.35 + 1.2 * Math.sqrt(chance));
      context.lineWidth = 0.5 + 6 * Math.sqrt(chance);
      this.curve(context, chosen[0], snip);
      context.stroke();
    });
  }

  /** One snip with its letters. `faded` is how far it sinks into the paper. */
  snip(context, snip, faded = 0) {
    const { graph } = this.state;
    const { theme } = this.view;
    const [x, y, radius] = [this.plane.x(snip), this.plane.y(snip), this.radius(snip)];
    const color = mixed(this.color(snip), this.paper, graph.count[snip] ? faded : 0.8);
    Object.assign(context, { fillStyle: css(color), strokeStyle: theme.paper, lineWidth: 1.5 });
    disc(context, x, y, radius);
    context.stroke();
    context.fill();
    if (radius < LEAST_LETTERED) return;
    const letters = graph.letters[snip];
    const size = Math.min(3 + 0.68 * radius, (3.2 * radius) / letters.length);
    Object.assign(context, { font: `600 ${size}px ${theme.font}`, fillStyle: inkOn(...color) });
    Object.assign(context, {
      textAlign: "center",
      textBaseline: "middle",
      globalAlpha: 1 - 0.7 * faded,
    });
    context.fillText(letters, x, y + 0.5);
    context.globalAlpha = 1;
  }

  ring(context, snip, color, width) {
    Object.assign(context, { strokeStyle: color, lineWidth: width });
    disc(context, this.plane.x(snip), this.plane.y(snip), this.radius(snip) + 1 + width / 2);
    context.stroke();
  }
}
