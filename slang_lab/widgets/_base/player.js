// Sound, streamed from the kernel a few seconds ahead. A page plays one passage at a time.

import { placeOf } from "./spans.js";

const LEAD = 0.01; // Seconds from scheduling a buffer to its start.
const AHEAD = 6;

// Each widget loads its own copy of this module, so what they share is kept on the page.
const page = (globalThis[Symbol.for("slang_lab.sound")] ??= { events: new EventTarget() });

export class Player {
  constructor(view) {
    this.view = view;
    view.signal.addEventListener("abort", () => page.now?.player === this && this.stop());
  }

  /** What any view of this project is playing: `{ recording, start, end, speed }`, or null. */
  get passage() {
    const now = page.now;
    return now?.began && now.project === this.view.model.get("project_key") ? now.passage : null;
  }

  /** The second of the recording that is being heard, or null. */
  get position() {
    if (!this.passage) return null;
    const { start, end, speed } = this.passage;
    const heard = Math.max(page.context.currentTime - page.now.began, 0) * speed;
    return start + (page.now.loop ? heard % (end - start) : Math.min(heard, end - start));
  }

  /** Call `listener` when any view starts or stops a sound. */
  onChange(listener) {
    page.events.addEventListener("change", listener, { signal: this.view.signal });
  }

  /**
   * Play a span, only its band if it has `low` and `high` and `filter` is set. With no `speed`,
   * ultrasound is slowed. `method` names another request that starts a sound, which gets `span`.
   */
  async play(span, { speed = null, loop = false, filter = false, method = "sound" } = {}) {
    this.stop();
    const context = (page.context ??= new AudioContext({ latencyHint: "interactive" }));
    context.resume();
    const project = this.view.model.get("project_key");
    const now = (page.now = { player: this, project, loop, sources: new Set(), until: 0 });
    const { low, high } = span;
    const band = filter && low != null && high != null ? [low, high] : null;
    const what = method === "sound" ? { ...placeOf(span), band } : span;
    const open = () => this.view.request(method, { ...what, speed, rate: context.sampleRate });
    try {
      await this.#stream(now, open);
    } catch (error) {
      if (page.now === now) this.stop();
      this.view.fail(error);
    }
  }

  async #stream(now, open) {
    let chunk = await open();
    const repeats = now.loop && chunk.last;
    now.passage = chunk.passage;
    while (page.now === now) {
      const source = this.#schedule(now, chunk.samples, repeats);
      if (repeats) return;
      if (chunk.last && !now.loop) {
        source.addEventListener("ended", () => page.now === now && this.stop());
        return;
      }
      const spare = now.until - page.context.currentTime - AHEAD;
      if (spare > 0) await new Promise((resolve) => setTimeout(resolve, spare * 1000));
      if (page.now !== now) return;
      chunk = await (chunk.last ? open() : this.view.request("more", { sound: chunk.sound }));
    }
  }

  #schedule(now, samples, loop) {
    const { context } = page;
    const buffer = context.createBuffer(1, Math.max(samples.length, 1), context.sampleRate);
    buffer.copyToChannel(samples, 0);
    const source = new AudioBufferSourceNode(context, { buffer, loop });
    const at = Math.max(now.until, context.currentTime + LEAD);
    source.connect(context.destination);
    source.start(at);
    now.sources.add(source);
    source.addEventListener("ended", () => now.sources.delete(source));
    const first = !now.began;
    // After a wait for a busy kernel, the playhead goes back to where the sound resumes.
    now.began = first ? at : now.began + at - now.until;
    now.until = at + buffer.duration;
    if (first) this.#announce(now.passage);
    return source;
  }

  stop() {
    const { now } = page;
    if (!now) return;
    page.now = null;
    now.sources.forEach((source) => source.stop());
    if (now.began) now.player.announceStop();
  }

  announceStop() {
    this.#announce(null);
  }

  #announce(passage) {
    this.view.root.toggleAttribute("data-playing", Boolean(passage));
    page.events.dispatchEvent(new Event("change"));
    if (!this.view.signal.aborted)
      this.view.select({ playing: passage?.recording ? passage : null });
  }
}
