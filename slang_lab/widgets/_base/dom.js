// Elements and controls. Text always enters the page as text.

/** `element("p.note", { title: "A hint", onclick }, "text", child)`. */
export function element(selector, properties = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const made = document.createElement(tag || "div");
  made.classList.add(...classes);
  for (const [key, value] of Object.entries(properties)) {
    if (key.includes("-") || key === "list") made.setAttribute(key, value);
    else made[key] = value;
  }
  made.append(...children.filter((child) => child != null && child !== false));
  return made;
}

export function button(text, title, onclick) {
  return element("button.sl-button", { type: "button", title, onclick }, text);
}

/** A labelled menu. A choice is a value or [value, text]. The select element is `.input`. */
export function menu(label, choices, value, onchange) {
  const input = element("select", { "aria-label": label, onchange: () => onchange(input.value) });
  const made = field(label, input);
  made.offer = (offered, chosen) => {
    const pairs = offered.map((choice) => (Array.isArray(choice) ? choice : [choice, choice]));
    input.replaceChildren(...pairs.map(([key, text]) => new Option(text, key)));
    input.value = chosen;
  };
  made.offer(choices, value);
  return made;
}

/** A labelled slider. The range element is `.input`. */
export function slider(label, { min, max, step, value }, oninput) {
  const input = element("input", { type: "range", min, max, step, value, "aria-label": label });
  input.oninput = () => oninput(input.valueAsNumber);
  return field(label, input);
}

export function field(label, input) {
  return Object.assign(element("label.sl-field", {}, element("span", {}, label), input), { input });
}

/** Size a canvas for the screen's pixels, clear it, and return a context in CSS pixels. */
export function surface(canvas, width = canvas.clientWidth, height = canvas.clientHeight) {
  const ratio = window.devicePixelRatio;
  const [across, down] = [Math.round(width * ratio), Math.round(height * ratio)];
  if (canvas.width !== across || canvas.height !== down) {
    Object.assign(canvas, { width: across, height: down });
  }
  const context = canvas.getContext("2d");
  context.setTransform(ratio, 0, 0, ratio, 0, 0);
  context.clearRect(0, 0, width, height);
  return context;
}

/** Where a pointer event lies within `target`. */
export function pointAt(event, target) {
  const box = target.getBoundingClientRect();
  return { x: event.clientX - box.left, y: event.clientY - box.top };
}

/** A function that runs `draw` before the next frame, once however often it is called. */
export function oncePerFrame(draw) {
  let asked = false;
  return () => {
    if (asked) return;
    asked = true;
    requestAnimationFrame(() => {
      asked = false;
      draw();
    });
  };
}

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
