// The two edges of a clip, which can be dragged to where its sound starts and ends.

import { clamp, element } from "../_base/dom.js";

const LEAST_SHARE = 0.01; // Of the picture, so that a clip never vanishes.

/** A clip's start and end, with one of them moved to a share of its picture. */
export function moved({ span, picture }, side, share) {
  const across = picture.end - picture.start;
  const second = picture.start + clamp(share, 0, 1) * across;
  return side === "start"
    ? [clamp(second, 0, Math.max(span.end - LEAST_SHARE * across, 0)), span.end]
    : [span.start, Math.max(second, span.start + LEAST_SHARE * across)];
}

export const shareOf = ({ picture }, second) =>
  (second - picture.start) / (picture.end - picture.start);

/** Give a card its handles. `drop([start, end])` is called when one is let go. */
export function addHandles(card, drop) {
  for (const side of ["start", "end"]) {
    const handle = element(".sl-handle", { title: `Drag to where the sound ${side}s` });
    handle.dataset.side = side;
    let edges = null;
    handle.onpointerdown = ({ pointerId }) => handle.setPointerCapture(pointerId);
    handle.onpointermove = ({ pointerId, clientX }) => {
      if (!handle.hasPointerCapture(pointerId)) return;
      const { left, width } = card.root.getBoundingClientRect();
      edges = moved(card, side, (clientX - left) / width);
      card.outline(...edges.map((second) => shareOf(card, second)));
    };
    handle.onlostpointercapture = () => {
      if (edges) drop(edges);
      edges = null;
    };
    handle.onclick = (event) => event.stopPropagation();
    card.frame.append(handle);
  }
}
