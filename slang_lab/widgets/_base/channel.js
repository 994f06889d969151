// Requests to the kernel. Each has an id, and arrays come back as binary buffers.

const GONE = "This view has lost its kernel, as after a restart. Run its cell again.";
const ARRAYS = {
  uint8: Uint8Array,
  uint16: Uint16Array,
  uint32: Uint32Array,
  int8: Int8Array,
  int16: Int16Array,
  int32: Int32Array,
  float32: Float32Array,
  float64: Float64Array,
};

function unpack(value, buffers) {
  if (value === null || typeof value !== "object" || ArrayBuffer.isView(value)) return value;
  if (Array.isArray(value)) return value.map((each) => unpack(each, buffers));
  if ("$buffer" in value) {
    const { buffer, byteOffset, byteLength } = buffers[value.$buffer];
    const array = new ARRAYS[value.type](buffer.slice(byteOffset, byteOffset + byteLength));
    return Object.assign(array, { shape: value.shape });
  }
  return Object.fromEntries(Object.entries(value).map(([k, v]) => [k, unpack(v, buffers)]));
}

export class Channel {
  #waiting = new Map();
  // Replies reach every view of a widget, so ids must differ between views.
  #prefix = Math.random().toString(36).slice(2);
  #count = 0;

  constructor(model, onchange) {
    Object.assign(this, { model, onchange });
  }

  get busy() {
    return this.#waiting.size > 0;
  }

  /** In milliseconds, of the oldest request that has no answer. */
  get longestWait() {
    const [oldest] = this.#waiting.values();
    return oldest ? performance.now() - oldest.asked : 0;
  }

  request(method, values = {}) {
    const id = `${this.#prefix}-${this.#count++}`;
    return new Promise((resolve, reject) => {
      try {
        this.model.send({ id, method, values });
      } catch (cause) {
        throw new Error(GONE, { cause });
      }
      this.#waiting.set(id, { resolve, reject, asked: performance.now() });
      this.onchange();
    });
  }

  receive({ id, result, error, kind }, buffers) {
    const asked = this.#waiting.get(id);
    if (!asked) return;
    this.#waiting.delete(id);
    if (error) asked.reject(Object.assign(new Error(error), { kind }));
    else asked.resolve(unpack(result, buffers));
    this.onchange();
  }
}

/** Wrap an async function so that one call runs at a time, and only the newest call waits. */
export function newestOnly(work) {
  let running = null;
  let next = null;
  async function drain() {
    try {
      while (next) {
        const values = next;
        next = null;
        // A failure matters only if nothing newer is waiting.
        await work(...values).catch((error) => next || Promise.reject(error));
      }
    } finally {
      running = null;
    }
  }
  return (...values) => {
    next = values;
    return (running ??= drain());
  };
}
