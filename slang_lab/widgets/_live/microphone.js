// The browser's microphone as numbered samples, in a buffer that drops the oldest when it is full.

import { worklet } from "./worklet.js";

const MOST_SAMPLES = 1 << 20; // A message of over 10 MiB would never reach the kernel.
const MOST_RECORDED = 1 << 25; // Over 11 minutes at 48 kHz, in 128 MB.
const ASLEEP = 2; // Seconds that the audio clock must miss at once to count as lost.
const PATIENCE = 10_000; // Milliseconds that a suspended audio context gets to resume.
const REASONS = {
  SuspendedError:
    "The browser will not start its audio. Allow this page to play sound, check that there is " +
    "an output device, and press Listen again.",
  NotAllowedError:
    "The microphone is blocked. Allow it beside the address bar, and in the system's settings.",
  NotFoundError: "There is no microphone. Plug one in, or replay a recording.",
  OverconstrainedError: "That microphone is gone. Choose another source.",
  NotReadableError: "The microphone cannot be opened. Another program may be using it.",
};
const UNPLUGGED = "The microphone was unplugged, or its permission was withdrawn.";
const INSECURE =
  "Browsers give the microphone only to https pages and to localhost. Use https or an SSH " +
  "tunnel, or replay a recording.";

/** As [id, name]. Until the user has allowed one, a browser lists at most one, with no name. */
export async function microphones() {
  if (!navigator.mediaDevices) return [["", "Microphone"]]; // Choosing it explains.
  const devices = await navigator.mediaDevices.enumerateDevices();
  const inputs = devices.filter(({ kind }) => kind === "audioinput");
  return inputs.map(({ deviceId, label }) => [deviceId, label || "Microphone"]);
}

export class Microphone {
  /** The seconds that were dropped since sound was last taken. */
  dropped = 0;
  /** The sample up to which sound is being recorded, and so must wait longer for the kernel. */
  recordedUntil = 0;
  #blocks = [];
  #waiting = 0;
  /** The audio clock's frame at sample 0. */
  #origin = null;
  #next = 0;
  #skew = 0;

  /** `on` has `sound()`, for each block, and `ended(reason)`, for sound that has stopped. */
  async open(deviceId, on) {
    if (!navigator.mediaDevices) throw new Error(INSECURE);
    const audio = {
      // Each of these would change the sound too much to be compared with a file's.
      echoCancellation: false,
      noiseSuppression: false,
      autoGainControl: false,
      ...(deviceId && { deviceId: { exact: deviceId } }),
    };
    const code = URL.createObjectURL(new Blob([`(${worklet})()`], { type: "text/javascript" }));
    try {
      this.media = await navigator.mediaDevices.getUserMedia({ audio });
      this.context = new AudioContext();
      await this.context.audioWorklet.addModule(code);
      const mono = { numberOfOutputs: 0, channelCount: 1, channelCountMode: "explicit" };
      this.node = new AudioWorkletNode(this.context, "blocks", mono);
      this.node.port.onmessage = ({ data }) => {
        this.#keep(data);
        on.sound();
      };
      this.input = this.context.createMediaStreamSource(this.media);
      this.input.connect(this.node);
      await this.#resume();
      this.media.getTracks()[0].onended = () => on.ended(UNPLUGGED);
      this.context.onstatechange = () =>
        this.#resume().catch(() => this.context.onstatechange && on.ended(REASONS.SuspendedError));
    } catch (error) {
      this.close();
      throw new Error(REASONS[error.name] ?? `No microphone: ${error.message}`, { cause: error });
    } finally {
      URL.revokeObjectURL(code);
    }
  }

  /** A suspended context hears nothing, and its promise to resume may never settle. */
  async #resume() {
    if (this.context.state === "running") return;
    const late = new Promise((resolve) => setTimeout(resolve, PATIENCE));
    await Promise.race([this.context.resume(), late]);
    if (this.context.state !== "running") throw new DOMException("", "SuspendedError");
  }

  get rate() {
    return this.context.sampleRate;
  }

  /** The second of the stream at which an input event happened. */
  timeOf({ timeStamp }) {
    const then = this.context.currentTime - (performance.now() - timeStamp) / 1000;
    return this.#origin === null ? 0 : Math.max(then - this.#origin / this.rate, 0);
  }

  #keep({ frame, samples }) {
    // The audio clock stands still while a computer sleeps.
    const skew = Date.now() / 1000 - this.context.currentTime;
    const slept = this.#next && skew - this.#skew > ASLEEP ? skew - this.#skew : 0;
    const first = this.#next + Math.round(slept * this.rate);
    [this.#skew, this.#origin, this.#next] = [skew, frame - first, first + samples.length];
    this.#blocks.push({ first, samples });
    this.#waiting += samples.length;
    const isRecorded = this.#blocks[0].first < this.recordedUntil;
    if (this.#waiting <= (isRecorded ? MOST_RECORDED : MOST_SAMPLES)) return;
    this.#waiting -= this.#blocks.shift().samples.length;
    this.dropped += samples.length / this.rate;
  }

  /** The number of the sample that is being heard now. */
  get position() {
    return this.#next;
  }

  /** In seconds. */
  get waiting() {
    return this.#waiting / this.rate;
  }

  /** The earliest unbroken run of what is waiting, as `{ first, samples }`, or null. */
  take() {
    if (!this.#blocks.length) return null;
    const [first, length] = [this.#blocks[0].first, this.#blocks[0].samples.length];
    const broken = this.#blocks.findIndex(
      (block, at) => block.first !== first + at * length || at * length >= MOST_SAMPLES,
    );
    const run = this.#blocks.splice(0, broken < 0 ? Infinity : broken);
    const samples = new Float32Array(run.length * length);
    run.forEach((block, at) => samples.set(block.samples, at * length));
    this.#waiting -= samples.length;
    this.dropped = 0;
    return { first, samples };
  }

  /** Release the device. What is waiting can still be taken. */
  close() {
    this.media?.getTracks().forEach((track) => track.stop());
    if (this.node) this.node.port.onmessage = null;
    if (this.context) this.context.onstatechange = null;
    if (this.context?.state !== "closed") this.context?.close();
  }
}
