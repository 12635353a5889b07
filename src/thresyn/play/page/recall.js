// One recall, frame by frame: its picture, its energy, and its distance to each pattern.

import { Cells, UNKNOWN, bitmap, chart, repaintWith, surface } from "./canvas.js";
import { $, costText, counted, element, nameTag, shown } from "./common.js";
import { Player } from "./player.js";

/** With more patterns than this, those that are nearest at the end come first. */
const IN_SLOT_ORDER = 7;

let work = null;
let rows = [];
export let recall = null;
export const player = new Player($("recall-player"), { show: paint, label: (n) => recall.labels[n] });

/** Shows `result`, which may be null, at its last frame or at `frame`. */
export function showRecall(memory, result, frame = Infinity) {
  const changed = work !== memory.work;
  [work, recall] = [memory.work, result];
  if (changed || !result) listPatterns();
  const cost = result?.cost ?? memory.cost;
  $("invitation").hidden = Boolean(result) || !work;
  $("verdict").textContent = result ? verdict() : "";
  $("verdict").className = `verdict ${result?.ending === "stored" ? "good" : "bad"}`;
  $("cost").textContent = cost ? costText(cost) : "";
  if (result && rows.length > IN_SLOT_ORDER) {
    const last = result.distances.at(-1);
    $("distances").append(...[...rows.keys()].sort((a, b) => last[a] - last[b]).map((slot) => rows[slot]));
    $("distances").scrollTop = 0;
  }
  player.reset(result?.labels.length ?? 0, frame);
}

function verdict() {
  if (!work.patterns.length && recall.ending !== "unsettled") return "Settled, but nothing is stored yet";
  const after = recall.took ? ` after ${recall.took}` : "";
  const name = work.patterns[recall.pattern]?.name;
  if (recall.ending === "stored") return `Recalled ${name}${after}`;
  if (recall.ending === "inverse") return `Fell into the inverse of ${name}${after}`;
  const last = recall.distances.at(-1);
  const least = Math.min(...last);
  const from = least ? `${counted(least, "pixel")} from` : "at";
  const near = last.length ? `, ${from} ${work.patterns[last.indexOf(least)].name}` : "";
  return `${recall.ending === "unsettled" ? `Not settled${after}` : "Stuck in a false memory"}${near}`;
}

function listPatterns() {
  const patterns = work?.patterns ?? [];
  rows = patterns.map(({ name, pixels }) => element(
    "li", {},
    bitmap(pixels, work.width),
    nameTag(name),
    element("span", { className: "track" }, element("i")),
    element("output", { ariaLive: "off" }),
  ));
  const longest = Math.max(0, ...patterns.map(({ name }) => name.length));
  $("distances").style.setProperty("--name-width", `${0.6 * Math.min(longest + 1, 11)}em`);
  $("distances").replaceChildren(...rows);
}

function paint() {
  const { now } = player;
  const energy = recall?.energy ?? [];
  const empty = work?.stepped === false ? "Only binary states have one." : "It falls as a recall settles.";
  chart($("energy"), [{ values: energy, name: "accent" }], now, { empty });
  $("energy-now").textContent = (energy[now] ?? null) === null ? "" : shown(energy[now], 1);
  if (!recall) return void surface($("result"));

  const pixels = [...recall.probe];
  let flipped = [];
  for (const [places, values] of recall.changes.slice(0, now)) {
    flipped = places.filter((place, n) => pixels[place] !== UNKNOWN && pixels[place] > 127 !== values[n] > 127);
    places.forEach((place, n) => (pixels[place] = values[n]));
  }
  const cells = new Cells($("result"), work).draw(pixels);
  const latest = new Set(flipped);
  recall.probe.forEach((was, n) => {
    if (latest.has(n)) cells.ring(n, "changed");
    else if (was !== UNKNOWN && was > 127 !== pixels[n] > 127) cells.dot(n, "changed");
  });

  const distances = recall.distances[now];
  const least = Math.min(...distances);
  distances.forEach((distance, slot) => {
    rows[slot].classList.toggle("nearest", distance === least);
    rows[slot].querySelector("i").style.width = `${(100 * distance) / work.size}%`;
    rows[slot].lastChild.textContent = shown(distance, distance < 100 ? 1 : 0);
  });
}

repaintWith(paint, $("result"), $("energy"));
repaintWith(() => {
  rows.forEach((row, slot) => bitmap(work.patterns[slot].pixels, work.width, undefined, row.firstChild));
});
