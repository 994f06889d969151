// For benchmarks/live.py: the audio clock's time whenever more snips have been drawn.

window.drawn = [];
let audio = null;
const Usual = AudioWorkletNode;
window.AudioWorkletNode = class extends Usual {
  constructor(context, ...more) {
    super(context, ...more);
    this.port.addEventListener("message", ({ data }) => {
      audio ??= { context, began: data.frame / context.sampleRate };
    });
  }
};
new MutationObserver(([{ target }]) => {
  // A timer set while a frame is drawn fires once that frame has been handed to the screen.
  const frames = Number(target.dataset.frames);
  setTimeout(() => window.drawn.push([frames, audio.context.currentTime - audio.began]));
}).observe(document.body, { subtree: true, attributeFilter: ["data-frames"] });
