// The recordings laid end to end. A "second" is counted along the whole tape.

import { clamp } from "../_base/dom.js";

export class Tape {
  constructor(described) {
    Object.assign(this, described);
    this.places = new Map(this.names.map((name, index) => [name, index]));
    this.length = this.offsets.at(-1);
    this.highest = this.rates.reduce((most, rate) => Math.max(most, rate / 2), 1);
    this.hasClock = this.clocks.some(Number.isFinite);
  }

  /** The index of the recording at a second. */
  at(second) {
    let [low, high] = [0, this.names.length - 1];
    while (low < high) {
      const middle = Math.ceil((low + high) / 2);
      if (this.offsets[middle] <= second) low = middle;
      else high = middle - 1;
    }
    return low;
  }

  bounds(index) {
    return [this.offsets[index], this.offsets[index + 1]];
  }

  /** The two seconds of a span, or null if it is not on the tape. */
  locate(span) {
    const index = span && !span.path ? this.places.get(span.recording) : undefined;
    if (index === undefined) return null;
    return [this.offsets[index] + span.start, this.offsets[index] + span.end];
  }

  /** The span between two seconds, cut to one recording. */
  span(index, first, last) {
    const [offset, end] = this.bounds(index);
    const local = (second) => Number((clamp(second, offset, end) - offset).toFixed(7));
    const times = { start: local(Math.min(first, last)), end: local(Math.max(first, last)) };
    return { recording: this.names[index], ...times };
  }
}
