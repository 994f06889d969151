/** Runs on the audio thread, which gets it as text, so it can use nothing from outside. */
export function worklet() {
  // About 11 ms: sound in a block that is not yet full misses the next request.
  const BLOCK = 128 * Math.max(Math.round((0.011 * globalThis.sampleRate) / 128), 1);
  registerProcessor(
    "blocks",
    class extends AudioWorkletProcessor {
      samples = new Float32Array(BLOCK);
      filled = 0;

      process([[input = new Float32Array(128)]]) {
        this.samples.set(input, this.filled);
        this.filled = (this.filled + input.length) % BLOCK;
        const frame = currentFrame + input.length - BLOCK;
        if (!this.filled) this.port.postMessage({ frame, samples: this.samples });
        return true;
      }
    },
  );
}
