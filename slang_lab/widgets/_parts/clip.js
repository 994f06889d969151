// A span's spectrogram or waveform, with a playhead when it is heard.

import { element } from "../_base/dom.js";
import { clock, duration, elapsed, frequency } from "../_base/format.js";
import { drawThumbnail } from "../_base/picture.js";
import { whilePlaying } from "./hearing.js";

// A bat calls several times in a tenth of a second.
const onset = ({ start, end }, decimals) => elapsed(start, end - start < 0.05 ? 3 : decimals);

export const when = (span) => (span.clock == null ? onset(span, 1) : clock(span.clock));

export const described = (span) =>
  `${span.recording} at ${onset(span, 2)}, ${duration(span.end - span.start)}`;

export class Clip {
  picture = null;

  constructor(view, span) {
    Object.assign(this, { view, span });
    this.canvas = element("canvas", { role: "img", "aria-label": described(span) });
    this.playhead = element(".sl-needle", { hidden: true });
    this.frame = element(".sl-extent", { hidden: true });
    this.root = element(
      ".sl-clip",
      { title: described(span) },
      this.canvas,
      this.frame,
      this.playhead,
    );
  }

  draw(picture = this.picture) {
    this.picture = picture;
    if (!picture) return;
    drawThumbnail(this.canvas, picture, this.view.theme, this.showsWave);
    if (picture.error) return;
    this.root.dataset.shows = this.showsWave ? "waveform" : "spectrogram";
    this.root.dataset.remark = picture.remark ?? "";
    this.outline(...picture.inside);
  }

  /** A slow signal opens on its waveform, and other sound on its spectrogram. */
  get showsWave() {
    const { wave, is_signal: isSignal } = this.picture;
    return Boolean(wave) && Boolean(isSignal) !== Boolean(this.view.swapsPictures);
  }

  /** Frame the span's band, between two shares of the picture's width. */
  outline(left, right) {
    const { picture } = this;
    const { low, high } = this.showsWave ? {} : this.span;
    const share = (hertz) =>
      Math.min(Math.max((hertz - picture.low) / (picture.high - picture.low), 0), 1);
    const sides = [1 - share(high ?? Infinity), 1 - right, share(low ?? 0), left];
    this.frame.style.inset = sides.map((side) => `${100 * side}%`).join(" ");
    this.frame.hidden = false;
  }

  /** What the picture's sides stand for. */
  get scale() {
    if (!this.picture || this.picture.error) return "";
    const { start, end, low, high } = this.picture;
    const band = this.showsWave ? "" : `, ${frequency(low)} to ${frequency(high)}`;
    return `${duration(end - start)} across${band}`;
  }

  /** Hear the span, or with `context` all that the picture shows. */
  play({ context = false } = {}) {
    const { start, end } = context && this.picture?.end ? this.picture : this.span;
    return this.view.player.play({ ...this.span, start: Math.max(start, 0), end });
  }

  follow(passage, position) {
    const { start, end } = this.picture ?? {};
    const heard =
      passage?.recording === this.span.recording && position >= start && position <= end;
    this.playhead.hidden = !heard;
    if (heard) this.playhead.style.left = `${(100 * (position - start)) / (end - start)}%`;
  }
}

/** Keep the clips that `current` gives drawn in the theme, with their playheads moving. */
export function tendClips(view, current) {
  const redraw = () => current().forEach((clip) => clip.draw());
  view.redrawClips = [...(view.redrawClips ?? []), redraw];
  if (view.redrawClips.length === 1) {
    view.keys.bind("v", "Show waveforms or spectrograms", () => {
      view.swapsPictures = !view.swapsPictures;
      view.redrawClips.forEach((each) => each());
    });
  }
  view.on("theme", redraw);
  view.on("resize", redraw);
  whilePlaying(view, (...sound) => current().forEach((clip) => clip.follow(...sound)));
}

/** Thumbnails of `spans`, with a level for each screen pixel of `canvas`, up to a limit. */
export function picturesFor(view, canvas, spans, options) {
  const sharpness = Math.min(window.devicePixelRatio, 1.5);
  const sides = [canvas.clientWidth || 240, canvas.clientHeight || 110];
  return view.thumbnails(spans, ...sides.map((side) => side * sharpness), options);
}

export async function drawClips(view, clips, options) {
  if (!clips.length) return;
  const pictures = await picturesFor(
    view,
    clips[0].canvas,
    clips.map((clip) => clip.span),
    options,
  );
  clips.forEach((clip, at) => clip.draw(pictures[at]));
}
