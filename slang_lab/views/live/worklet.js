/** Runs on the audio thread, which gets it as text, so it can use nothing from outside. */
export function worklet() {
  const BLOCK = 1024;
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
