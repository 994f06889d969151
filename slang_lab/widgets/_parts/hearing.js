// Following the sound that is playing.

import { placeOf } from "../_base/spans.js";

/** Call `listener` on every frame while the project's views play, and once more at the end. */
export function whilePlaying(view, listener) {
  let running = false;
  const step = () => {
    if (view.signal.aborted) return;
    running = Boolean(view.player.passage);
    listener(view.player.passage, view.player.position);
    if (running) requestAnimationFrame(step);
  };
  view.player.onChange(() => running || step());
}

/** In a sound made of exemplars, the snip that is being heard. */
export function snipAt(passage, position) {
  if (!passage?.snips) return null;
  const { snips, end } = passage;
  return snips[Math.min(Math.floor((position / end) * snips.length), snips.length - 1)];
}

export const hearSnips = (view, alphabet, snips) =>
  view.player.play({ alphabet, snips }, { method: "snip_sound" });

/** Stop the sound if there is any, and else call `play`. */
export const toggle = (view, play) => (view.player.passage ? view.player.stop() : play());

/** Make a span the shared selection, so that a timeline goes to it. */
export function selectSpan(view, chosen) {
  const [span, { low, high }] = [placeOf(chosen), chosen];
  return view.select({ span, band: low != null && high != null ? [low, high] : null });
}

export const isSameSpan = (one, other) =>
  Boolean(one && other) && ["recording", "start", "end"].every((key) => one[key] === other[key]);
