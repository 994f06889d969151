// The exchange with the kernel. One request is out at a time, so a busy kernel gets no backlog.

import { Channel } from "../_base/channel.js";
import { Microphone } from "./microphone.js";

// Seconds of sound in a request, or between two without any. It cannot be far less, since
// JupyterLab redraws its kernel's status twice for each request.
const GATHERED = 0.03;
const LATE = 2; // Seconds of sound that wait for the kernel before the view says so.
const LONGEST_WAIT = 600_000; // For a kernel whose state the page does not tell.
const GONE = ["dead", "restarting", "autorestarting", "terminating", "disconnected"];

export class Session {
  /** The latest news. */
  news = null;
  /** Set for as long as this view has the device open. */
  microphone = null;
  /** What the last click on Record asked for, until the kernel has come to that sample. */
  #asked = null;
  #closing = null;
  #stream = null;
  #known = { key: null, frame: 0, event: 0 };
  #sound = [];
  #asking = null;
  #again = false;
  #timer = null;

  /** `onchange(isNews)` is called with each reply, and when the microphone opens or closes. */
  constructor(view, onchange) {
    Object.assign(this, { view, onchange });
    this.#connect();
    view.onModel("msg:custom", (reply, buffers) => this.channel.receive(reply, buffers));
    view.onModel("change:opened", this.refresh);
    const leave = () => {
      const { microphone } = this;
      this.#release();
      if (!this.#stream) return;
      // There is no time to wait for answers, and a recording needs all of its sound.
      while (microphone?.recordedUntil && microphone.waiting) this.#send(microphone).catch(() => {});
      view.request("leave", { stream: this.#stream }).catch(() => {});
    };
    view.signal.addEventListener("abort", leave);
    window.addEventListener("pagehide", leave, { signal: view.signal });
  }

  /** A channel of its own carries the sound. A new one gives up on any reply that is still owed. */
  #connect() {
    const send = (message) => this.view.model.send(message, undefined, this.#sound.splice(0));
    this.channel = new Channel({ send }, () => {});
    this.#asking = null;
  }

  /** Another page's microphone counts as off, since that page may be gone. */
  get listening() {
    const stream = this.news?.stream;
    return Boolean(this.microphone || (stream?.listening && !stream.pushed));
  }

  /** A take whose page has gone is not being recorded, though its stream has not stopped. */
  get recording() {
    const { recording, writing } = this.news ?? {};
    return this.#asked?.wanted ?? Boolean(recording && (this.listening || writing));
  }

  /** Start or stop recording at this very sample, however far the kernel is behind. */
  async record(wanted) {
    const { microphone } = this;
    const sample = microphone?.position ?? 0;
    if (microphone) {
      microphone.recordedUntil = wanted ? Infinity : sample;
      this.#asked = { wanted, sample };
    }
    this.onchange(false);
    await this.view.save("record", { wanted, sample, stream: microphone && this.#stream });
    await this.refresh();
  }

  /** The seconds of sound that wait for a busy kernel, or 0 if that is not worth telling. */
  get behind() {
    return this.microphone?.waiting > LATE ? this.microphone.waiting : 0;
  }

  get #isDue() {
    return this.#stream && this.microphone?.waiting >= GATHERED;
  }

  /** The second of the stream at which an input event happened. */
  timeOf(event) {
    return this.microphone ? this.microphone.timeOf(event) : this.news.stream.now;
  }

  async begin(kind, name) {
    const { view } = this;
    this.#stream = null;
    this.#connect();
    try {
      if (kind === "microphone") await this.#open(name);
      const rate = this.microphone?.rate;
      if (kind === "microphone" && !rate) return;
      const { stream, span } = await view.request("begin", { kind, name, rate });
      this.#stream = stream;
      if (span) view.player.play({ start: 0, ...span }, { speed: 1 });
    } catch (error) {
      this.#release();
      throw error;
    }
    await this.refresh();
  }

  async #open(device) {
    const { view } = this;
    const kernel = view.model.widget_manager?.kernel;
    const isGone = () =>
      kernel?.isDisposed ||
      [kernel?.status, kernel?.connectionStatus].some((state) => GONE.includes(state)) ||
      this.channel.longestWait > LONGEST_WAIT;
    const goodbye = () => {
      if (!isGone() || !this.microphone) return;
      const take = this.recording ? ", and what was recorded will join the project" : "";
      this.news &&= { ...this.news, recording: false };
      this.#release();
      const advice = `Run this cell again${take}.`;
      view.fail(new Error(`The kernel is gone, so the microphone is off. ${advice}`));
    };
    const microphone = new Microphone();
    await microphone.open(device, {
      sound: () => {
        goodbye();
        if (this.behind) this.onchange(false);
        if (!this.#asking && this.#isDue) this.refresh();
      },
      ended: (reason) => {
        view.fail(new Error(reason));
        view.attempt(() => this.stop());
      },
    });
    this.microphone = microphone;
    // A restart can be over between two blocks.
    kernel?.statusChanged.connect(goodbye);
    this.#closing = () => kernel?.statusChanged.disconnect(goodbye);
    if (view.signal.aborted || isGone()) this.#release();
    this.onchange(false);
  }

  #release() {
    this.microphone?.close();
    this.microphone = this.#asked = null;
    this.#closing?.();
    this.onchange(false);
  }

  async stop() {
    const { microphone, view } = this;
    this.#release();
    view.player.stop();
    await this.#asking;
    while (microphone?.waiting && this.#stream) await this.#ask(microphone);
    await view.request("stop");
    await this.refresh();
  }

  /** Ask for news now, and go on asking for as long as anything is happening. */
  refresh = () => {
    this.#again = true;
    return (this.#asking ??= this.view.attempt(async () => {
      clearTimeout(this.#timer);
      try {
        while (this.#again || this.#isDue) {
          this.#again = false;
          await this.#ask(this.microphone);
        }
      } finally {
        this.#asking = null;
      }
      if (this.microphone || this.view.signal.aborted) return;
      if (this.listening) this.#timer = setTimeout(this.refresh, 1000 * GATHERED);
      else if (this.news.learning) this.#timer = setTimeout(this.refresh, 250);
    }));
  };

  #send(microphone) {
    const stream = this.#stream;
    const block = stream && microphone?.take();
    if (block) this.#sound.push(block.samples.buffer);
    return this.channel.request("news", { known: this.#known, stream, first: block?.first });
  }

  async #ask(microphone) {
    const [stream, asked] = [this.#stream, this.#asked];
    const news = (this.news = await this.#send(microphone));
    const reached = news.stream?.now * news.stream?.rate;
    if (asked === this.#asked && reached > asked?.sample) this.#asked = null;
    const event = news.events.at(-1)?.number ?? this.#known.event;
    this.#known = { key: news.stream?.key ?? null, frame: news.stream?.stop ?? 0, event };
    // Python, or another view, may have stopped this stream or begun another.
    const isOver = news.stream?.id !== stream || !news.stream.listening;
    if (stream && stream === this.#stream && isOver) {
      this.#stream = null;
      this.#release();
    }
    this.onchange(true);
  }
}
