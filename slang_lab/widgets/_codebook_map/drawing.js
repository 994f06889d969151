// The map's picture: points, the lasso, and what is pointed at or heard.

import { clamp } from "../_base/dom.js";
import { css } from "../_parts/colors.js";
import { snipAt } from "../_parts/hearing.js";
import { disc } from "../_parts/plane.js";
import { drawRulers } from "./rulers.js";

const CORNERS = [0, 4, 3, 4];
const TURNS = [0, 1 / 8, -1 / 4, 0];
const LETTER_ROOM = [15, 12];

function outline(context, x, y, radius, shape) {
  if (!shape) return disc(context, x, y, radius);
  context.beginPath();
  for (let corner = 0; corner < CORNERS[shape]; corner += 1) {
    const angle = 2 * Math.PI * (TURNS[shape] + corner / CORNERS[shape]);
    context.lineTo(x + 1.3 * radius * Math.cos(angle), y + 1.3 * radius * Math.sin(angle));
  }
  return context.closePath();
}

export class Drawing {
  constructor(view, plane, state) {
    Object.assign(this, { view, plane, state });
  }

  get radius() {
    return clamp(22 / this.plane.count ** 0.25, 1.8, 6);
  }

  draw(context) {
    const { plane, radius, state } = this;
    const { theme, selection } = this.view;
    const { lassoed, coloring, points } = state;
    drawRulers(context, plane, theme);
    const lit = points.alphabet && points.alphabet === selection.alphabet && !lassoed.size;
    Object.assign(context, { fillStyle: theme.glow, globalAlpha: 0.3 });
    for (const snip of lit ? selection.halo.filter(Boolean) : []) {
      disc(context, plane.x(snip - 1), plane.y(snip - 1), 2.2 * radius);
      context.fill();
    }
    const mark = (point, edge) => {
      context.fillStyle = css(coloring.color(point));
      outline(context, plane.x(point), plane.y(point), radius, coloring.shape?.(point));
      context.fill();
      if (edge) context.stroke();
    };
    Object.assign(context, {
      globalAlpha: lassoed.size ? 0.3 : 0.9,
      strokeStyle: theme.paper,
      lineWidth: 0.6,
    });
    for (let point = 0; point < plane.count; point += 1)
      if (!lassoed.has(point)) mark(point, radius > 3);
    Object.assign(context, {
      globalAlpha: 1,
      strokeStyle: theme.ink,
      lineWidth: radius > 3 ? 1 : 0.4,
    });
    lassoed.forEach((point) => mark(point, true));
    if (points.letters) this.#letters(context);
  }

  /** Beside each snip where there is room, which zooming makes. */
  #letters(context) {
    const { plane, radius } = this;
    const { letters } = this.state.points;
    const taken = letters.map((_, point) => [plane.x(point), plane.y(point)]);
    Object.assign(context, {
      font: `10px ${this.view.theme.font}`,
      fillStyle: this.view.theme.faint,
    });
    Object.assign(context, { textAlign: "center", textBaseline: "middle" });
    letters.forEach((text, point) => {
      const [x, y] = [plane.x(point), plane.y(point) - radius - 8];
      if (
        taken.some(([u, v]) => Math.abs(u - x) < LETTER_ROOM[0] && Math.abs(v - y) < LETTER_ROOM[1])
      )
        return;
      taken.push([x, y]);
      context.fillText(text, x, y);
    });
  }

  decorate(context) {
    const { plane, state } = this;
    const { theme, player } = this.view;
    const ring = (point, color, lineWidth) => {
      Object.assign(context, { strokeStyle: color, lineWidth });
      disc(context, plane.x(point), plane.y(point), this.radius + 2 + lineWidth);
      context.stroke();
    };
    const heard = state.points.letters && snipAt(player.passage, player.position);
    if (heard && heard <= plane.count) ring(heard - 1, theme.glow, 4);
    if (state.current != null) ring(state.current, theme.accent, 2.5);
    if (state.pointed != null) ring(state.pointed, theme.ink, 1.5);
    if (!plane.outline) return;
    Object.assign(context, { strokeStyle: theme.accent, fillStyle: theme.accent, lineWidth: 1.5 });
    context.beginPath();
    plane.outline.forEach(({ x, y }) => context.lineTo(x, y));
    context.closePath();
    context.stroke();
    context.globalAlpha = 0.12;
    context.fill("evenodd");
    context.globalAlpha = 1;
  }
}
