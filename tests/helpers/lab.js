// What tests/browser.py does inside the JupyterLab page.

const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
const frame = () => new Promise(requestAnimationFrame);
const panel = () => window.jupyterapp?.shell.currentWidget;
const kernel = () => panel()?.sessionContext?.session?.kernel;
const command = (name, options) => window.jupyterapp.commands.execute(name, options);

async function until(isTrue, seconds = 120) {
  const deadline = Date.now() + seconds * 1000;
  while (!isTrue()) {
    if (Date.now() > deadline) throw new Error(`Still waiting for ${isTrue}`);
    await pause(20);
  }
}

// anywidget gives a widget 2 s to start, which a loaded machine can miss.
const timeout = AbortSignal.timeout.bind(AbortSignal);
AbortSignal.timeout = (milliseconds) => timeout(Math.max(milliseconds, 600_000));

// Every buffer that is sent to the speakers.
window.heard = [];
const { start } = AudioBufferSourceNode.prototype;
AudioBufferSourceNode.prototype.start = function (when) {
  const { buffer, context, loop } = this;
  const at = performance.now() + 1000 * (when - context.currentTime + context.baseLatency);
  start.call(this, when);
  const peak = buffer.getChannelData(0).reduce((most, each) => Math.max(most, each), 0);
  window.heard.push({ seconds: buffer.duration, loop, peak, at });
};

window.lab = {
  async open() {
    await until(() => kernel()?.connectionStatus === "connected");
    await window.jupyterapp.restored;
    await kernel().info;
    window.jupyterapp.shell.collapseLeft();
    await until(() => !document.querySelector("#jupyterlab-splash"));
  },

  async run(code) {
    const future = kernel().requestExecute({ code, store_history: false });
    let printed = "";
    future.onIOPub = ({ content }) => {
      if (content.name === "stdout") printed += content.text;
    };
    const { content } = await future.done;
    return { printed, error: content.status === "ok" ? "" : content.traceback.join("\n") };
  },

  async show(source) {
    const notebook = panel().content;
    const cells = notebook.model.sharedModel;
    cells.addCell({ cell_type: "code", source });
    notebook.activeCellIndex = cells.cells.length - 1;
    await notebook.activeCell.ready;
    await command("notebook:run-cell");
    const failure = cells.cells.at(-1).outputs.find((each) => each.output_type === "error");
    return failure?.traceback.join("\n");
  },

  async settle(seconds) {
    for (let calm = 0; calm < 3; calm += 1) {
      await frame();
      if (document.querySelector(".sl-view[aria-busy=true]")) calm = 0;
      await until(() => !document.querySelector(".sl-view[aria-busy=true]"), seconds);
    }
  },

  clear() {
    const cells = panel().content.model.sharedModel;
    cells.deleteCellRange(0, cells.cells.length);
  },

  async restart() {
    await panel().sessionContext.restartKernel();
    await until(() => kernel().connectionStatus === "connected");
    await kernel().requestKernelInfo();
  },

  async save() {
    const toggle = "@jupyter-widgets/jupyterlab-manager:saveWidgetState";
    await command(toggle);
    await until(() => window.jupyterapp.commands.isToggled(toggle));
    await panel().context.save();
    await panel().context.save(); // The widgets' state is gathered while the first save runs.
    await command(toggle);
  },

  async theme(theme) {
    await command("apputils:change-theme", { theme });
    await until(() => document.body.dataset.jpThemeName === theme);
    await frame().then(frame);
    await until(() => !document.querySelector("#jupyterlab-splash"));
  },
};
