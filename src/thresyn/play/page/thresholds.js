// Every threshold as a map, and one neuron's as a picture.

import { Cells, bitmap, colour, diverging, inked, repaintWith, surface } from "./canvas.js";
import { $, clamp, shown, unpacked } from "./common.js";

let work = null;
let own = null;

export const chosenNeuron = () =>
  clamp(Math.round($("neuron").valueAsNumber) || 0, 0, Math.max(0, work.thresholds.neurons - 1));

export function showThresholds(shownWork) {
  [work, own] = [shownWork, null];
  const { neurons, range } = work.thresholds;
  const prototypes = work.rule === "prototype";
  Object.assign($("neuron"), { max: neurons - 1, disabled: !neurons, value: chosenNeuron() });
  $("lowest").parentElement.classList.toggle("inked", prototypes);
  $("lowest").textContent = `${shown(range[0], 2)} ${prototypes ? "paper" : "excites"}`;
  $("highest").textContent = `${prototypes ? "ink" : "inhibits"} ${shown(range[1], 2)}`;
  paint();
}

export function showNeuron(neuron, { shades, values }) {
  own = { neuron, shades: unpacked(shades), values };
  paint();
}

function paint() {
  const [context, width, height] = surface($("map"));
  if (!own) surface($("neuron-picture"));
  if (!work?.thresholds.neurons) return;
  const { shades, neurons } = work.thresholds;
  const shade = work.rule === "prototype" ? inked : diverging;
  const map = bitmap(unpacked(shades), work.thresholds.width, shade);
  context.imageSmoothingEnabled = Math.max(map.width, map.height) > width * devicePixelRatio;
  context.drawImage(map, 0, 0, width, height);
  if (!own) return;
  const row = ((own.neuron + 0.5) * height) / neurons;
  context.fillStyle = colour("text");
  for (const [edge, tip] of [[0, 9], [width, width - 9]]) context.fill(new Path2D(`M${edge} ${row - 6}v12L${tip} ${row}`));
  const cells = new Cells($("neuron-picture"), work).draw(own.shades, shade);
  if (work.rule !== "prototype") cells.ring(own.neuron, "text");
}

function pick(neuron) {
  $("neuron").value = neuron;
  $("neuron").dispatchEvent(new Event("input"));
}

function inputAt(event) {
  const [x, y] = new Cells($("neuron-picture"), work).at(event);
  return Math.min(y * work.width + x, work.size - 1);
}

$("map").onclick = ({ offsetY }) => own && pick(Math.floor((offsetY / $("map").clientHeight) * work.thresholds.neurons));
$("neuron-picture").onclick = (event) => own && work.rule !== "prototype" && pick(inputAt(event));
$("neuron-picture").onpointermove = (event) => {
  if (own) event.target.title = `Input ${inputAt(event)}: T = ${shown(own.values[inputAt(event)], 3)}`;
};
repaintWith(paint, $("map"));
