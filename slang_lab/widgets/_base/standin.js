// A widget's model for a page with no kernel.

export const NEEDS_PROJECT = "This needs the project, open in a notebook.";

/**
 * `state` holds the traits, and `answers` a function for each request that the view makes.
 * An answer may refer to `buffers`, as those of the kernel do.
 */
export function standIn(state, answers, buffers = []) {
  const listeners = new Map();
  const emit = (name, ...values) => listeners.get(name)?.forEach((each) => each(...values));
  const model = {
    get: (key) => state[key],
    set(key, value) {
      state[key] = value;
      emit(`change:${key}`);
    },
    save_changes() {},
    on: (name, listener) => listeners.set(name, [...(listeners.get(name) ?? []), listener]),
    off: (name, gone) =>
      listeners.set(
        name,
        listeners.get(name).filter((it) => it !== gone),
      ),
    async send({ id, method, values }) {
      const reply = await Promise.resolve()
        .then(() => (known[method] ?? known.missing)(values))
        .then(
          (result) => ({ result }),
          (error) => ({ error: error.message }),
        );
      emit("msg:custom", { id, ...reply }, buffers);
    },
  };
  const known = {
    select: (changes) => model.set("selected", { ...state.selected, ...changes }),
    check() {},
    missing: () => Promise.reject(new Error(NEEDS_PROJECT)),
    ...answers,
  };
  return model;
}

export default standIn;
