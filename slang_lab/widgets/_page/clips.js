// The pictures and sounds that a page carries: see reporting/media.py.

import { placeOf } from "../_base/spans.js";

const PAUSE = 0.25; // Seconds between sounds in a row.
const MUCH = 0.3;
const ABSENT = "This page holds a few examples, and this sound is not among them.";

const source = ({ recording, path, channel }) => `${channel ?? ""} ${path ?? ""} ${recording}`;
const key = (span) => `${span.start.toFixed(4)} ${span.end.toFixed(4)} ${source(span)}`;

export const bytesOf = (base64) => Uint8Array.from(atob(base64), (each) => each.charCodeAt(0));
const bytesAt = (address) => bytesOf(address.slice(address.indexOf(",") + 1));

async function levelsOf(address) {
  const image = await createImageBitmap(new Blob([bytesAt(address)]));
  const { width, height } = image;
  const context = new OffscreenCanvas(width, height).getContext("2d");
  context.drawImage(image, 0, 0);
  const levels = context.getImageData(0, 0, width, height).data.filter((_, at) => at % 4 === 0);
  return Object.assign(levels, { shape: [height, width] });
}

export class Clips {
  constructor(clips) {
    this.byKey = new Map(clips.map((clip) => [key(clip), clip]));
  }

  async picture(span) {
    const clip = this.byKey.get(key(span));
    if (!clip?.picture) return { error: clip?.reason ?? ABSENT };
    const levels = await levelsOf(clip.picture.image);
    return { ...clip.picture, levels, floor: 0, ceiling: 255, remark: clip.remark };
  }

  /** The span's own clip, or else one that is much like it, or in which it starts. */
  #nearest(span) {
    const likeness = (clip) => {
      const { start, end } = clip;
      const shared = Math.min(end, span.end) - Math.max(start, span.start);
      if (source(clip) !== source(span) || shared <= 0) return 0;
      const share = shared / (Math.max(end, span.end) - Math.min(start, span.start));
      return share > MUCH || start <= span.start ? 1 + share : share;
    };
    let best = this.byKey.get(key(span));
    if (best) return best;
    for (const clip of this.byKey.values()) {
      if (likeness(clip) > (best ? likeness(best) : 0)) best = clip;
    }
    return best;
  }

  /** As much of a span as the page holds, in the form of the kernel's reply. */
  async sound(span, rate) {
    const clip = this.#nearest(span);
    if (!clip?.sound) throw new Error(clip?.reason ?? ABSENT);
    const { speed } = clip;
    const [start, end] = [Math.max(span.start, clip.start), Math.min(span.end, clip.until)];
    if (start >= end) throw new Error(ABSENT);
    const context = new OfflineAudioContext(1, 1, rate);
    const whole = (await context.decodeAudioData(bytesAt(clip.sound).buffer)).getChannelData(0);
    const sample = (second) => Math.round(((second - clip.start) / speed) * rate);
    const samples = whole.slice(sample(start), sample(end));
    return { samples, last: true, passage: { ...placeOf(clip), start, end, speed } };
  }

  /** Those of `spans` that can be heard, each in an equal part of one sound, and their `snips`. */
  async inTurn(spans, rate) {
    const tried = await Promise.allSettled(spans.map((span) => this.sound(span, rate)));
    const heard = tried.flatMap(({ value }, at) => (value ? [{ ...value, ...spans[at] }] : []));
    if (!heard.length) throw tried[0]?.reason ?? new Error(ABSENT);
    const longest = Math.max(...heard.map(({ samples }) => samples.length));
    const part = longest + Math.min(longest, Math.round(PAUSE * rate));
    const samples = new Float32Array(part * heard.length);
    heard.forEach((each, at) => samples.set(each.samples, at * part));
    const times = { start: 0, end: samples.length / rate, speed: 1 };
    return { samples, last: true, passage: { ...times, snips: heard.map(({ snip }) => snip) } };
  }
}
