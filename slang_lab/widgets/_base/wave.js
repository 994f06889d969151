// Waveforms. A wave holds the lowest sample of each column, and then the highest.

/** Draw columns `first` up to `stop`, `step` pixels apart from `left`, so that all of them fit. */
export function drawColumns(context, wave, height, { left, step, first, stop }) {
  const count = wave.length / 2;
  const [low, high] = [wave.slice(0, count), wave.slice(count)];
  const heard = wave.filter(Number.isFinite);
  const [least, most] = [Math.min(...heard), Math.max(...heard)];
  const margin = Math.max(2, height / 25);
  const y = (sample) => margin + ((most - sample) * (height - 2 * margin - 1)) / (most - least || 1);
  for (let at = first; at < stop; at += 1) {
    // Each column reaches to the one before, so that single samples join into a line.
    const before = Number.isFinite(low[at - 1]) ? at - 1 : at;
    const [up, down] = [y(Math.max(high[at], low[before])), y(Math.min(low[at], high[before]))];
    if (Number.isFinite(low[at]))
      context.fillRect(left + at * step, Math.round(up), step + 0.5, Math.round(down - up) + 1);
  }
}
