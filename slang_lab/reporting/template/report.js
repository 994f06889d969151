/* global Plotly */
const { figures, snips } = JSON.parse(document.getElementById("data").textContent);
const player = document.body.appendChild(new Audio());

function stopped() {
  document.querySelector(".playing")?.classList.remove("playing");
}

function play(clip, button) {
  stopped();
  button?.classList.add("playing");
  player.src = clip;
  player.play().catch(() => {}); // A later click interrupts this one.
}

function chooseSnip(network, name) {
  const nodes = network.data.find((trace) => trace.name === "snips");
  const { halo, clip } = snips[name];
  const members = halo
    .map(([member, chance]) => ({ at: nodes.text.indexOf(member), chance }))
    .filter(({ at }) => at >= 0);
  const glow = {
    x: [members.map(({ at }) => nodes.x[at])],
    y: [members.map(({ at }) => nodes.y[at])],
    "marker.size": [members.map((m) => nodes.marker.size[m.at] + 10 + 50 * Math.sqrt(m.chance))],
  };
  Plotly.restyle(network, glow, network.data.findIndex((trace) => trace.name === "halo"));
  const listed = halo.map(([member, chance]) => `${member} ${Math.round(100 * chance)}%`);
  document.getElementById("halo").textContent = `Halo of ${name}: ${listed.join(", ")}`;
  if (clip) play(clip);
}

player.addEventListener("ended", stopped);
for (const button of document.querySelectorAll("[data-clip]")) {
  button.addEventListener("click", () => play(button.dataset.clip, button));
}
for (const [name, text] of Object.entries(figures)) {
  const { data, layout } = JSON.parse(text);
  await Plotly.newPlot(name, data, layout, { responsive: true, displayModeBar: false });
}
const network = document.getElementById("network");
network.on("plotly_click", ({ points }) => chooseSnip(network, points[0].text));
document.body.dataset.ready = "";
