// The perceptron's half of the page. The browser holds the points, and the server learns them.

import { inTurn, otherDevice, post, say } from "./api.js";
import { chart, repaintWith } from "./canvas.js";
import { $, askBeforeLeavingIf, choose, chosen, costText, counted, element, fillChoices, keptOverReloads, shown } from "./common.js";
import { Plane } from "./plane.js";
import { Player } from "./player.js";

const OWN = "Your own points";
const GLIDE_MS = 320;
const WEIGHTS = [["w₀ (bias)", "text"], ["w₁", "accent"], ["w₂", "changed"]];
const NOTES = {
  perceptron: "One neuron answers 1, in the blue part, when w₀\u00a0+\u00a0w₁x₁\u00a0+\u00a0w₂x₂\u00a0≥\u00a00. It sees the points in turn. "
    + "After a mistake it adds (1,\u00a0x₁,\u00a0x₂) to its weights, or takes that away. Hollow points are on the wrong side.",
  backprop: "A layer of hidden neurons lets the boundary bend. Blue is where the network answers 1, and hollow points are on the wrong side.",
};

let setup = null;
let plane = null;
let points = [];
/** What has been learned of these points: the perceptron's updates, and the network's frames. */
let learned = { lesson: null, frames: [] };
let glide = { from: [0, 0, 0], to: [0, 0, 0], began: 0 };

const backprop = () => chosen("method") === "backprop";
const player = new Player($("lesson-player"), { show, label, more: () => inTurn(learn) });
const kept = keptOverReloads("perceptron", () => (!setup ? kept : {
  points, learned, example: $("example").value, on: $("perceptron-on").value, method: chosen("method"), frame: player.now,
}));

export function start() {
  inTurn(async () => {
    if (setup) return;
    const { result, error } = await post("perceptron/examples");
    if (error) return say(error.message, { error: true });
    setup = { ...result, examples: Object.fromEntries(result.examples) };
    plane = new Plane(setup, touch, paint);
    const names = [...Object.keys(setup.examples), OWN];
    fillChoices($("example"), Object.fromEntries(names.map((name) => [name, name])), kept.example);
    fillChoices($("perceptron-on"), setup.devices, kept.on);
    points = kept.points ?? setup.examples[$("example").value];
    learned = kept.learned ?? learned;
    setup.own = $("example").value === OWN ? points : [];
    choose("method", kept.method ?? "perceptron");
    rewind(kept.frame);
  });
}

function extent() {
  const { lesson, frames } = learned;
  if (backprop()) return [frames.length + 1, !points.length || Boolean(frames.at(-1)?.last)];
  return [lesson ? lesson.updates.length + 2 : 1, !points.length || Boolean(lesson)];
}

function rewind(frame = 0) {
  const [count, complete] = extent();
  player.slowest = backprop() ? 160 : undefined;
  player.reset(count, frame, complete);
}

function setPoints(latest) {
  points = latest;
  learned = { lesson: null, frames: [] };
  say();
  rewind();
}

function setOwn(latest) {
  $("example").value = OWN;
  setPoints((setup.own = latest));
}

/** A click places a point, changes the class of one that is there, or removes it. */
function touch([x1, x2], reach) {
  const apart = points.map((point) => Math.hypot(point[0] - x1, point[1] - x2));
  const nearest = apart.findIndex((distance) => distance <= reach && distance === Math.min(...apart));
  const tool = chosen("class");
  if (tool === "remove") {
    if (nearest >= 0) setOwn(points.toSpliced(nearest, 1));
  } else if (nearest >= 0) {
    setOwn(points.with(nearest, points[nearest].with(2, Number(tool))));
  } else if (points.length < setup.max_points) {
    setOwn([...points, [x1, x2, Number(tool)]]);
  } else {
    say(`The plane takes up to ${setup.max_points} points.`, { error: true });
  }
}

/** Fetches the whole lesson, or the network's next frame, unless the points change meanwhile. */
async function learn() {
  const asked = learned;
  const network = backprop();
  if (extent()[1]) return;
  const values = { points, on: $("perceptron-on").value, ...(network && { frame: asked.frames.length }) };
  const { result, error } = await post(`perceptron/${network ? "backprop" : "teach"}`, values);
  if (error) return say(error.message, { error: true, remedy: otherDevice(error, $("perceptron-on")) });
  if (network) asked.frames.push(result);
  else asked.lesson = result;
  player.extend(...extent());
}

function label(frame) {
  if (!frame) return "Start";
  if (backprop()) return `Pass ${shown(learned.frames[frame - 1].passes)}`;
  return frame > learned.lesson.updates.length ? "End" : `Update ${shown(frame)}`;
}

/** The weights at each frame: zero, after each update, and at the end. */
function path() {
  const weights = [[0, 0, 0], ...(learned.lesson?.updates.map((update) => update.weights) ?? [])];
  return learned.lesson ? [...weights, weights.at(-1)] : weights;
}

const tuple = (values) => `(${values.map((value) => shown(value, 2)).join(", ")})`;

function perceptronText() {
  const { lesson } = learned;
  const update = lesson?.updates[player.now - 1];
  if (update) {
    const [x1, x2, desired] = points[update.point];
    const before = path()[player.now - 1];
    return [
      `Pass ${shown(update.pass)}: the point ${tuple([x1, x2])} gave ${1 - desired}, and should give ${desired}`,
      `w = ${tuple(before)} ${desired ? "+" : "−"} ${tuple([1, x1, x2])} = ${tuple(update.weights)}`,
    ];
  }
  const spent = `${counted(lesson.updates.length, "update")} in ${counted(lesson.passes, "pass")}`;
  if (lesson.ending === "clean") {
    return ["The line separates the points", `After ${spent}, the last with no mistake, w = ${tuple(path().at(-1))}.`, "good"];
  }
  if (lesson.separable) return ["No line found yet", `There is one, but the gap is too narrow to find with ${spent}.`, "bad"];
  const why = lesson.ending === "cycle" ? "the weights are back where a pass began" : "there are still mistakes";
  return ["No line separates these points", `After ${spent}, ${why}. The rule would go on for ever.`, "bad"];
}

function networkText({ wrong, passes, shape, last }) {
  const right = points.length - wrong.filter(Boolean).length;
  const mood = right === points.length ? "good" : last ? "bad" : "";
  return [`${right} of ${counted(points.length, "point")} right`, `A ${shape} network, after ${counted(passes, "pass")}.`, mood];
}

function show() {
  const frame = learned.frames[player.now - 1];
  let text = [points.length ? "Press play, or step through it" : "Click on the plane to place points", ""];
  if (player.now) text = backprop() ? networkText(frame) : perceptronText();
  const cost = player.now && (backprop() ? frame : learned.lesson).cost;
  $("lesson").textContent = text[0];
  $("lesson-detail").textContent = text[1];
  $("lesson").className = `verdict ${text[2] ?? ""}`;
  $("lesson-cost").textContent = cost ? `${cost.cycles === null ? "" : "Learning took "}${costText(cost)}` : "";
  $("method-note").textContent = NOTES[chosen("method")];
  $("hand-over").hidden = backprop() || !player.now || learned.lesson.ending === "clean" || !player.atEnd;
  $("weights-title").textContent = backprop() ? "Points right" : "Weights";
  $("weights-note").textContent = backprop() ? "as it learns" : "at each update";
  $("weights").hidden = backprop();
  if (!backprop()) showWeights();
  paint();
}

function showWeights() {
  const weights = path()[player.now];
  const reach = path().flat().reduce((most, weight) => Math.max(most, Math.abs(weight)), 1);
  [...$("weights").children].forEach((row, n) => {
    const share = (50 * weights[n]) / reach;
    Object.assign(row.querySelector("i").style, { width: `${Math.abs(share)}%`, marginLeft: `${50 + Math.min(0, share)}%` });
    row.lastChild.textContent = shown(weights[n], 2);
  });
  const still = !player.now || matchMedia("(prefers-reduced-motion)").matches;
  glide = { from: still ? weights : gliding(), to: weights, began: performance.now() };
}

function gliding() {
  const share = Math.min(1, (performance.now() - glide.began) / GLIDE_MS);
  const eased = share * (2 - share);
  return share === 1 ? glide.to : glide.to.map((end, n) => glide.from[n] + (end - glide.from[n]) * eased);
}

let animation = 0;

function paint() {
  cancelAnimationFrame(animation);
  if (!plane || $("perceptron").hidden) return;
  if (backprop()) {
    const { frames } = learned;
    const values = frames.map(({ wrong }) => wrong.filter((each) => !each).length);
    plane.draw(points, frames[player.now - 1] ?? {});
    chart($("history"), [{ values, name: "accent" }], player.now - 1, { range: [0, points.length], empty: "Nothing is learned yet." });
    return;
  }
  const weights = gliding();
  const [bias, first, second] = glide.to;
  const wrong = points.map(([x1, x2, desired]) => player.now && bias + first * x1 + second * x2 >= 0 !== Boolean(desired));
  plane.draw(points, { weights: player.now ? weights : null, wrong, ringed: learned.lesson?.updates[player.now - 1]?.point });
  const all = learned.lesson ? path() : [];
  const lines = WEIGHTS.map(([, name], n) => ({ values: all.map((each) => each[n]), name, dashed: !n && all.length < 30 }));
  chart($("history"), lines, player.now, { empty: "They start at zero." });
  if (weights !== glide.to) animation = requestAnimationFrame(paint);
}

$("weights").append(...WEIGHTS.map(([title, name]) => {
  const row = element("li", {}, title, element("span", { className: "track" }, element("i")), element("output", { ariaLive: "off" }));
  row.style.color = `var(--${name})`;
  return row;
}));
$("example").onchange = () => {
  choose("method", "perceptron");
  setPoints(setup.examples[$("example").value] ?? setup.own);
};
$("clear-points").onclick = () => setup && setOwn([]);
$("perceptron-on").onchange = () => setPoints(points);
for (const radio of document.getElementsByName("method")) radio.onchange = () => rewind();
$("hand-over").onclick = () => {
  choose("method", "backprop");
  rewind();
  player.button.focus();
  player.play();
};
repaintWith(paint, $("plane"), $("history"));
askBeforeLeavingIf(() => (setup?.own ?? (kept.example === OWN ? kept.points : [])).length > 0);
