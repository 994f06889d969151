// Pointing, clicking, dragging and pinching on the chart.

import { clamp, element, pointAt } from "../_base/dom.js";
import { entryText, whenText } from "./days.js";

const DRAG = 4;

/** `choose(span, second)` is called for a click, with null where it hits nothing. */
export function followPointer(view, chart, choose) {
  const { canvas } = chart;
  const tip = element(".sl-tip", { hidden: true });
  let pressed = null;
  view.body.append(tip);

  function hover(event) {
    const mark = chart.markAt(pointAt(event, canvas));
    tip.hidden = !mark;
    canvas.style.cursor = mark?.span && (mark.span.audible || !chart.days.isPartial) ? "pointer" : "";
    if (!mark) return;
    const { span, entry } = mark;
    tip.textContent = entry ? entryText(entry) : `${span.label || span.kind} · ${whenText(span)}`;
    const { x, y } = pointAt(event, view.body);
    const left = clamp(x - tip.offsetWidth / 2, 4, view.body.clientWidth - tip.offsetWidth - 4);
    tip.style.translate = `${Math.round(left)}px ${Math.round(y + 18)}px`;
  }

  canvas.onpointerdown = (event) => {
    if (event.button) return;
    pressed = { x: event.clientX, dragging: false };
    canvas.setPointerCapture(event.pointerId);
  };
  canvas.onpointermove = (event) => {
    if (!pressed) hover(event);
    else if ((pressed.dragging ||= Math.abs(event.clientX - pressed.x) > DRAG)) {
      chart.pan(pressed.x - event.clientX);
      pressed.x = event.clientX;
      tip.hidden = true;
    }
  };
  canvas.onpointerup = (event) => {
    const clicked = pressed?.dragging === false;
    pressed = null;
    if (!clicked) return;
    const mark = chart.markAt(pointAt(event, canvas));
    choose(mark?.span ?? null, mark?.second);
  };
  canvas.onpointercancel = () => (pressed = null);
  canvas.onpointerleave = () => (tip.hidden = true);
  const onWheel = (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    chart.zoom(Math.exp(clamp(event.deltaY, -30, 30) / 100), chart.share(pointAt(event, canvas).x));
  };
  canvas.addEventListener("wheel", onWheel, { passive: false });
}
