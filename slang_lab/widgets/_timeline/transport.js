// Playing, and the playhead.

export class Transport {
  loop = false;
  /** Whether a box is heard through its band alone. */
  filter = false;
  speed = null;
  #last = null;
  #following = false;

  constructor(timeline) {
    this.timeline = timeline;
    this.player = timeline.view.player;
    this.player.onChange(() => {
      timeline.display.redraw();
      if (!this.#following) this.#follow(null);
    });
  }

  /** Play the selection, or else from the cursor or the left edge to the recording's end. */
  play() {
    const { tape, chosen, cursor, start, end } = this.timeline;
    if (!tape?.names.length) return null;
    if (chosen.span && chosen.span.end > chosen.span.start) {
      const [low, high] = chosen.band ?? [];
      return this.#start({ ...chosen.span, low, high });
    }
    const point = tape.locate(chosen.span)?.[0] ?? cursor;
    const from = point !== null && point >= start && point < end ? point : start;
    const index = tape.at(from + 1e-9);
    return this.#start(tape.span(index, from, this.loop ? end : Infinity));
  }

  #start(span) {
    const { loop, filter, speed } = this;
    this.#last = span;
    return this.player.play(span, { loop, filter, speed });
  }

  toggle() {
    return this.player.passage ? this.player.stop() : this.play();
  }

  /** Change `loop`, `filter` or `speed`, also of what is playing. */
  set(changes) {
    Object.assign(this, changes);
    if (this.player.passage && this.#last) this.play();
    this.timeline.display.redraw();
  }

  #follow(before) {
    const { timeline, player } = this;
    const { passage, position } = player;
    const place = passage && timeline.tape?.locate({ ...passage, start: position });
    const second = place ? place[0] : null;
    timeline.display.mark(timeline.display.playhead, second);
    this.#following = Boolean(place) && !timeline.view.signal.aborted;
    if (!this.#following) return;
    // The page turns as the playhead leaves it, unless pages would flash by.
    const leaves = before !== null && before <= timeline.end && second > timeline.end;
    const isSlow = timeline.length / passage.speed > 0.5;
    if (leaves && second - before < timeline.length && isSlow && !timeline.draft) {
      timeline.pan(0.95 * timeline.length);
    }
    requestAnimationFrame(() => this.#follow(second));
  }
}
