// What every view has: a frame, requests, the shared selection, sound, keys and the theme.

import { Channel } from "./channel.js";
import { button, element } from "./dom.js";
import { Keys } from "./keys.js";
import { Player } from "./player.js";
import { placeOf } from "./spans.js";
import { readTheme, watchTheme } from "./theme.js";

const PATIENCE = 2500;
const WAITING = "Waiting for the kernel. If it was restarted, run this cell again.";
const EARLIER = "An earlier edit was not saved.";

class View {
  #abort = new AbortController();
  #events = new EventTarget();
  #selecting = 0;
  #saving = 0;
  #timer = null;
  /** The error on show. */
  #error = null;

  constructor(model, parent, name) {
    this.model = model;
    this.signal = this.#abort.signal;
    this.toolbar = element(".sl-toolbar");
    this.body = element(".sl-body");
    this.status = element(".sl-status", { role: "status" });
    this.waiting = element(".sl-waiting", { hidden: true });
    this.problem = element(".sl-problem", { role: "alert", hidden: true });
    const about = { tabIndex: 0, role: "application", "aria-label": name };
    this.root = element(`.sl-view.sl-${name}`, about);
    this.channel = new Channel(model, () => this.#showBusy());
    this.keys = new Keys(this);
    this.player = new Player(this);
    /** `{ span, band, alphabet, snips, halo, mass, playing }`: see widgets/_selection.py. */
    this.selection = model.get("selected") ?? {};
    this.#frame(parent);
    this.#listen();
  }

  #frame(parent) {
    const help = () => (this.keys.panel.hidden = !this.keys.panel.hidden);
    this.keys.bind("?", "Show or hide these shortcuts", help);
    const footer = element(".sl-footer", {}, this.status, button("Shortcuts", "Key: ?", help));
    const notices = [this.problem, this.waiting];
    this.root.append(this.toolbar, this.body, footer, ...notices, this.keys.panel);
    parent.append(this.root);
    this.theme = readTheme(this.root);
    // After a click the keys go on working, where Space would otherwise press the button again.
    this.root.addEventListener("click", ({ target, detail }) => {
      if (detail && !target.closest("input, select, label") && !this.#typing()) this.focus();
    });
    // A message is about the last thing that was tried, unless an edit was lost.
    const moveOn = ({ target, repeat }) => {
      if (!repeat && !this.#error?.edit && !this.problem.contains(target)) this.#dismiss();
    };
    for (const name of ["pointerdown", "keydown"]) this.root.addEventListener(name, moveOn, true);
    let byPointer = false;
    this.root.addEventListener("pointerdown", () => (byPointer = true));
    this.root.addEventListener("keydown", () => (byPointer = false));
    this.root.addEventListener("change", ({ target }) => {
      if (byPointer && target.matches("select")) this.focus();
    });
  }

  #typing() {
    return this.root.contains(document.activeElement) && document.activeElement.matches("input");
  }

  #listen() {
    this.onModel("msg:custom", (reply, buffers) => this.channel.receive(reply, buffers));
    this.onModel("change:selected", () => this.#adoptSelection());
    this.onModel("change:revision", () => {
      if (this.#error?.kind === "NotLearnedError") this.#dismiss();
      this.#emit("project");
    });
    // Another notebook may have written to the project while this one was out of sight.
    const check = () => this.attempt(() => this.request("check"));
    this.root.addEventListener("focusin", ({ relatedTarget }) => {
      if (!this.root.contains(relatedTarget)) check();
    });
    const restyle = () => {
      this.theme = readTheme(this.root);
      this.#emit("theme");
    };
    // JupyterLab hides the page for a frame while its theme changes, and a hidden view has no size.
    watchTheme(() => requestAnimationFrame(() => requestAnimationFrame(restyle)), this.signal);
    let width = 0;
    const observer = new ResizeObserver(() => {
      const before = width;
      width = this.body.clientWidth;
      if (!width || width === before) return;
      // A view that was hidden, or made off the page, could read no styles.
      if (!before) restyle();
      this.#emit("resize");
    });
    observer.observe(this.body);
    this.signal.addEventListener("abort", () => observer.disconnect());
  }

  /** "selection" (with the changed keys), "project" (annotations or snips), "theme", "resize". */
  on(name, listener) {
    const heard = ({ detail }) => this.attempt(() => listener(detail));
    this.#events.addEventListener(name, heard, { signal: this.signal });
  }

  onModel(name, listener) {
    this.model.on(name, listener);
    this.signal.addEventListener("abort", () => this.model.off(name, listener));
  }

  #emit(name, detail) {
    this.#events.dispatchEvent(new CustomEvent(name, { detail }));
  }

  request(method, values) {
    return this.channel.request(method, values);
  }

  /** A request that changes the project. Its failure stays until it is dismissed or made good. */
  async save(method, values) {
    const edit = JSON.stringify([method, values]);
    this.#saving += 1;
    try {
      const result = await this.request(method, values);
      const lost = this.#error?.edit && this.#error;
      if (lost?.edit === edit) this.#dismiss();
      else if (lost) this.problem.firstChild.textContent = `${EARLIER} ${lost.cause.message}`;
      return result;
    } catch (error) {
      this.say("");
      throw Object.assign(new Error(`Not saved. ${error.message}`, { cause: error }), { edit });
    } finally {
      this.#saving -= 1;
    }
  }

  /** Pictures of spans for `drawThumbnail`. Options: `context` in seconds, `band`, `duration`. */
  thumbnails(spans, width, height, options = {}) {
    return this.request("thumbnails", { spans: spans.map(placeOf), width, height, ...options });
  }

  /** Change some keys of the shared selection: here at once, then in Python and other views. */
  async select(changes) {
    this.#setSelection({ ...this.selection, ...changes }, true);
    this.#selecting += 1;
    await this.attempt(() => this.request("select", changes));
    this.#selecting -= 1;
    this.#adoptSelection();
  }

  #adoptSelection() {
    // While this view's own changes are on their way, the kernel's state is out of date.
    if (!this.#selecting) this.#setSelection(this.model.get("selected"), false);
  }

  #setSelection(next, own) {
    const differs = (key) => JSON.stringify(next[key]) !== JSON.stringify(this.selection[key]);
    const changed = Object.keys(next).filter(differs);
    this.selection = next;
    if (changed.length) this.#emit("selection", { changed, own });
  }

  /** Run `work`, and show its error in the view. */
  async attempt(work) {
    try {
      return await work();
    } catch (error) {
      return this.fail(error);
    }
  }

  fail(error) {
    // A lost edit matters more than whatever fails after it.
    if (!this.problem.hidden && this.#error?.edit && !error.edit) return;
    this.#error = error;
    const dismiss = button("Dismiss", "Hide this message", () => this.#dismiss());
    this.problem.replaceChildren(element("span", {}, error.message), dismiss);
    this.problem.hidden = false;
  }

  #dismiss() {
    [this.#error, this.problem.hidden] = [null, true];
  }

  say(text) {
    this.status.textContent = text;
  }

  /** Show `text` in place of the body, or with no text bring the body back. */
  empty(text) {
    this.root.querySelector(".sl-empty")?.remove();
    this.root.classList.toggle("sl-is-empty", Boolean(text));
    if (text) this.body.after(element(".sl-empty", {}, text));
  }

  focus() {
    this.root.focus({ preventScroll: true });
  }

  #showBusy() {
    this.root.setAttribute("aria-busy", this.channel.busy);
    if (!this.channel.busy) {
      this.waiting.hidden = true;
      clearInterval(this.#timer);
      this.#timer = null;
      return;
    }
    const show = () => {
      if (this.channel.longestWait < PATIENCE) return;
      this.waiting.textContent = this.#saving ? `Not saved yet. ${WAITING}` : WAITING;
      this.waiting.hidden = false;
    };
    this.#timer ??= setInterval(show, 250);
  }

  close() {
    this.#abort.abort();
    clearInterval(this.#timer);
    this.root.remove();
  }
}

/** A view's default export. The view is marked `data-ready` when the async `start` returns. */
export function defineView(name, start) {
  return {
    render({ model, el }) {
      const view = new View(model, el, name);
      view.attempt(() => start(view)).then(() => view.root.setAttribute("data-ready", ""));
      return () => view.close();
    },
  };
}
