// The path that a passage takes through the network: as a comet while it plays, and at rest.

import { newestOnly } from "../_base/channel.js";
import { channels, css } from "../_parts/colors.js";
import { snipAt, whilePlaying } from "../_parts/hearing.js";

const TAIL_SECONDS = 0.9; // As heard.
const MOST_TAIL = 40;
const MOST_AT_REST = 200;

export class Trace {
  #playing = null;
  #resting = null;
  #asked = null;

  constructor(view, drawing) {
    Object.assign(this, { view, drawing });
    this.rest = newestOnly(() => this.#rest());
    whilePlaying(view, (passage, position) => {
      if (passage?.recording && drawing.state.graph)
        view.attempt(() => this.#follow(passage, position));
      else this.#playing = this.#asked = null;
      drawing.plane.redecorate();
    });
  }

  #path(recording, start, end) {
    return this.view.request("path", {
      alphabet: this.drawing.state.graph.alphabet,
      recording,
      start,
      end,
    });
  }

  /** Another alphabet has other paths. */
  forget() {
    this.#playing = this.#resting = this.#asked = null;
  }

  async #rest() {
    const { span } = this.view.selection;
    const path = span && !span.path ? await this.#path(span.recording, span.start, span.end) : null;
    this.#resting = path?.snips.length <= MOST_AT_REST && path.until === span.end ? path : null;
    this.drawing.plane.redecorate();
  }

  /** A long passage is fetched piece by piece, each before the last runs out. */
  async #follow(passage, position) {
    const { span } = this.view.selection;
    if (span?.path && span.recording === passage.recording) return;
    const asked = this.#asked;
    const covered = ({ from, until = Infinity }) =>
      position >= from && (until >= passage.end || position < (from + 3 * until) / 4);
    if (asked?.passage === passage && covered(asked)) return;
    if (asked?.passage !== passage) this.#playing = null;
    const from = Math.max(position - TAIL_SECONDS * passage.speed, passage.start);
    const asking = (this.#asked = { passage, from });
    const path = await this.#path(passage.recording, from, passage.end);
    asking.until = path.until;
    if (this.#asked === asking) this.#playing = path;
  }

  draw(context) {
    const { passage, position } = this.view.player;
    const color = channels(this.view.theme.ink);
    context.lineCap = "round";
    let heard = snipAt(passage, position);
    if (passage && this.#playing) heard = this.#comet(context, color, position, passage.speed);
    else if (this.#resting) this.#thread(context, color);
    const letters = this.drawing.state.graph.letters[heard];
    this.drawing.plane.root.dataset.heard = letters ?? "";
    if (!letters) return;
    this.drawing.shine(context, heard, 0.3, channels(this.view.theme.accent));
    this.drawing.snip(context, heard);
    this.drawing.ring(context, heard, css(color), 3);
  }

  #thread(context, color) {
    const { snips } = this.#resting;
    Object.assign(context, {
      strokeStyle: css(color, snips.length > 40 ? 0.25 : 0.5),
      lineWidth: 1.3,
    });
    for (let at = 1; at < snips.length; at += 1) {
      this.drawing.curve(context, snips[at - 1], snips[at]);
      context.stroke();
    }
    for (const snip of new Set(snips)) {
      this.drawing.snip(context, snip);
      this.drawing.ring(context, snip, css(color), 1.3);
    }
  }

  #comet(context, color, position, speed) {
    const { snips, times } = this.#playing;
    const { width, height } = this.drawing.plane;
    context.fillStyle = css(channels(this.view.theme.paper), 0.45);
    context.fillRect(0, 0, width, height);
    const now = times.findLastIndex((time) => time <= position);
    for (let at = Math.max(now - MOST_TAIL, 1); at <= now; at += 1) {
      const age = Math.max((position - times[at]) / speed / TAIL_SECONDS, (now - at) / MOST_TAIL);
      if (age >= 1) continue;
      Object.assign(context, {
        strokeStyle: css(color, (1 - age) ** 1.5),
        lineWidth: 3.5 - 2.5 * age,
      });
      this.drawing.curve(context, snips[at - 1], snips[at]);
      context.stroke();
      const style = context.strokeStyle;
      this.drawing.snip(context, snips[at - 1], age / 2);
      this.drawing.ring(context, snips[at - 1], style, 2 - age);
    }
    return snips[now];
  }
}
