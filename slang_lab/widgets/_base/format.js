// Numbers as people read them.

const short = (value) => String(Number(value.toPrecision(3)));
const two = (value) => String(value).padStart(2, "0");

export function duration(seconds) {
  if (seconds < 1) return `${short(seconds * 1000)} ms`;
  if (seconds < 120) return `${short(seconds)} s`;
  return seconds < 7200 ? `${short(seconds / 60)} min` : `${short(seconds / 3600)} h`;
}

export const frequency = (hertz) =>
  hertz < 1000 ? `${short(hertz)} Hz` : `${short(hertz / 1000)} kHz`;

export const counted = (count, noun) =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** Seconds into a recording, as "1:02.50" or "3:01:02". */
export function elapsed(seconds, decimals = 0) {
  const [whole, fraction] = Math.max(seconds, 0).toFixed(decimals).split(".");
  const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
  const head = hours ? `${hours}:${two(minutes)}` : minutes;
  return `${head}:${two(whole % 60)}${fraction ? `.${fraction}` : ""}`;
}

/** A recorder's clock has no zone, so it is counted and read as if it were UTC. */
export function clock(seconds, decimals = 0) {
  const [whole, fraction] = seconds.toFixed(decimals).split(".");
  return new Date(whole * 1000).toISOString().slice(11, 19) + (fraction ? `.${fraction}` : "");
}

export const date = (seconds) => new Date(seconds * 1000).toISOString().slice(0, 10);

export function speed(factor) {
  if (factor === 1) return "";
  return factor < 1 ? `slowed ${short(1 / factor)} times` : `sped up ${short(factor)} times`;
}
