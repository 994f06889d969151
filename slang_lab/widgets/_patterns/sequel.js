// The review that a pattern is turned into: a view of its own, below the browser.

export class Sequel {
  #shown = null;

  constructor(view) {
    this.view = view;
    view.signal.addEventListener("abort", () => this.#shown?.remove());
  }

  /** Ask the kernel for it with `method`. The keys then go to it, once it has drawn. */
  async open(method, pattern, waiting) {
    const { view } = this;
    view.say(waiting);
    const { widget, told } = await view.request(method, { pattern });
    const manager = view.model.widget_manager;
    const made = await manager.create_view(await manager.get_model(widget));
    this.#shown?.remove();
    this.#shown = made;
    const watcher = new MutationObserver(() => {
      const ready = made.el.querySelector("[data-ready]");
      if (ready) watcher.disconnect();
      ready?.focus();
    });
    watcher.observe(made.el, { subtree: true, attributeFilter: ["data-ready"] });
    view.root.after(made.el);
    view.say(told);
  }
}
