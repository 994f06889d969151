// Which sound a span is on: see project/span_audio.py.

const SOURCE = ["path", "channel", "fingerprint"];

/** A span's recording and times, with whatever else it states of where its audio is. */
export function placeOf(span) {
  const { recording, start, end } = span;
  const stated = SOURCE.filter((key) => span[key] != null && span[key] !== "");
  return { recording, start, end, ...Object.fromEntries(stated.map((key) => [key, span[key]])) };
}
