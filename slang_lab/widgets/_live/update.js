/** Set only the properties that differ, since any write makes the page lay itself out again. */
export function update(target, properties) {
  for (const [key, value] of Object.entries(properties)) {
    if (target[key] !== value) target[key] = value;
  }
}
