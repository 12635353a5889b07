// The memory's half of the page. The server holds the memory, and sends it whenever it changes.

import { inTurn, otherDevice, post, say } from "./api.js";
import { UNKNOWN, bitmap, repaintWith } from "./canvas.js";
import { $, askBeforeLeavingIf, choose, chosen, counted, element, fillChoices, keptOverReloads, nameTag, unpacked } from "./common.js";
import { pad } from "./pad.js";
import { player, recall, showRecall } from "./recall.js";
import { chosenNeuron, showNeuron, showThresholds } from "./thresholds.js";

const FIELDS = { name: "value", neuron: "value", order: "value", temperature: "value", cool: "checked", hold: "checked" };
/** Above this many distances, a reload keeps the probe but not its recall. */
const MOST_KEPT = 200_000;

let memory = { version: -1, work: null };

const kept = keptOverReloads("memory", () => (!memory.work ? kept : {
  version: memory.version,
  pixels: pad.pixels,
  drawn: pad.drawn,
  tool: chosen("tool"),
  fields: Object.entries(FIELDS).map(([id, property]) => $(id)[property]),
  recall: recall?.distances.length * (memory.work.patterns.length + 1) < MOST_KEPT ? recall : null,
  frame: player.now,
}));

/** Gives the action's result, or undefined if it failed, which the page then says. */
async function ask(action, values = {}, files = [], remedyFor = () => undefined) {
  const reply = await post(`memory/${action}?seen=${memory.version}`, values, files);
  if (reply.memory) await show(reply.memory);
  if (!reply.error) return reply.result ?? {};
  showControls();
  const remedy = otherDevice(reply.error, $("memory-on")) ?? remedyFor(reply.error.kind);
  say(reply.error.message, { error: true, remedy });
  return undefined;
}

/** Something that the user did, which takes the place of the last message. */
const act = (job) => inTurn(() => {
  say();
  return job();
});

/** A change that the API may refuse, in which case the user may insist. */
function change(action, values, files, then = () => {}) {
  const version = memory.version;
  const attempt = (strict) => act(async () => {
    if (action === "forget" && version !== memory.version) return; // The slots have moved.
    const insist = (kind) => (kind === "StoreError" ? ["Do it anyway", () => attempt(false)] : undefined);
    const result = await ask(action, { ...values, strict }, files, insist);
    if (result) await then(result);
  });
  return attempt(true);
}

async function show(latest) {
  const before = memory.work;
  const { work } = (memory = latest);
  for (const pattern of work?.patterns ?? []) pattern.pixels = unpacked(pattern.pixels);
  showControls();
  if (!work) return;
  showShelf();
  const same = (key) => JSON.stringify(work[key]) === JSON.stringify(before?.[key]);
  showRecall(memory, ["thresholds", "patterns"].every(same) ? recall : null);
  pad.shape = work;
  if (!same("size") || !same("width")) {
    offerProbe();
    $("neuron").value = Math.floor(work.height / 2) * work.width + Math.floor(work.width / 3);
  }
  showThresholds(work);
  await askNeuron();
}

function showControls() {
  const { work } = memory;
  if (memory.devices) fillChoices($("memory-on"), memory.devices, memory.on);
  for (const control of document.querySelectorAll("[data-needs-work]")) control.disabled = !work;
  $("undo").disabled = !memory.can_undo;
  $("shelf-card").classList.toggle("blank", !work);
  if (!work) return;
  const size = work.width * work.height === work.size ? `${work.width} × ${work.height}` : counted(work.size, "value");
  $("file").textContent = [work.file, size, ...(work.unsaved ? ["not saved"] : [])].join(" · ");
  $("save").classList.toggle("due", work.unsaved);
  $("save").title = work.own_file ? `Write to ${work.file}` : `Download ${work.file}`;
  $("rule").value = work.rule;
  $("report").textContent = work.report;
  const warm = work.stepped && $("temperature").valueAsNumber > 0;
  $("temperature").disabled = !work.stepped;
  $("temperature").max = Math.min(256, Math.max(10, Math.round(work.size / 10)));
  $("temperature-now").textContent = $("temperature").value;
  $("order").disabled = warm || work.rule === "prototype";
  $("cool").disabled = !warm;
}

function showShelf() {
  const { work } = memory;
  $("shelf").replaceChildren(...(work?.patterns ?? []).map(({ name, pixels, stable }, slot) => {
    const title = stable ? name : `${name} is not stable: a recall moves away from it`;
    const use = { className: "use", title, ariaLabel: `Put ${name} on the pad`, onclick: () => setPad(pixels) };
    const cross = { className: "icon cross", title: "Forget", ariaLabel: `Forget ${name}`, onclick: () => forget(slot) };
    return element(
      "li", { className: stable ? "" : "unstable" },
      element("button", use, bitmap(pixels, work.width), nameTag(name)),
      element("button", cross),
    );
  }));
}

function setPad(pixels, name = "") {
  pad.set(pixels);
  $("name").value = name;
}

function clearPad() {
  setPad(new Array(memory.work.size).fill(0));
  choose("tool", "ink");
}

/** A spoiled copy of a stored picture, so that the first click has something to recall. */
function offerProbe() {
  const { patterns } = memory.work;
  if (!patterns.length) return clearPad();
  setPad(patterns[Math.min(2, patterns.length - 1)].pixels);
  pad.addNoise(0.12);
}

async function askNeuron() {
  if (!memory.work?.thresholds.neurons) return;
  const neuron = chosenNeuron();
  const result = await ask("neuron", { neuron });
  if (result) showNeuron(neuron, result);
}

async function askRecall() {
  const result = await ask("recall", {
    pixels: pad.pixels,
    order: $("order").value,
    hold: $("hold").checked,
    temperature: memory.work.stepped ? $("temperature").valueAsNumber : 0,
    cool: $("cool").checked,
    seed: Math.floor(Math.random() * 2 ** 32),
  });
  if (result) showRecall(memory, result);
}

const start = () => ask("start", {}, [], () => ["Try again", () => act(start)]);

function forget(slot) {
  change("forget", { slot }, [], () => {
    const crosses = $("shelf").querySelectorAll(".cross");
    if (document.activeElement === document.body) (crosses[slot] ?? crosses[slot - 1] ?? $("undo")).focus();
  });
}

function unsaved() {
  return memory.work?.unsaved || (pad.drawn && pad.pixels.some((pixel) => pixel && pixel !== UNKNOWN));
}

function mayReplace() {
  return !unsaved() || confirm("There is work here that has not been saved. Replace it anyway?");
}

async function open(files) {
  if (mayReplace() && fit(files) && (await ask("open", {}, files))) offerProbe();
}

function fit(files) {
  const bytes = files.reduce((sum, file) => sum + file.size, 0);
  const { most_bytes: mostBytes, most_files: mostFiles, too_large: message } = memory.uploads;
  if (bytes < mostBytes && files.length <= mostFiles) return files.length > 0;
  say(message, { error: true });
  return false;
}

function storeFiles(files) {
  if (!fit(files)) return;
  change("store_files", {}, files, (result) => {
    if (result.to_open) return open(files);
    $("shelf").scrollLeft = $("shelf").scrollWidth;
    return say(result.notes.join("\n"));
  });
}

function putOnPad(files) {
  if (!fit(files)) return;
  act(async () => {
    const result = await ask("drop", {}, files);
    if (result?.to_open) return open(files);
    if (!result) return;
    setPad(result.pixels, result.name);
    say(result.notes.join("\n"));
  });
}

async function download() {
  const { file, error } = await post("download");
  if (error) return say(error.message, { error: true });
  const link = element("a", { href: URL.createObjectURL(file), download: memory.work.file });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  await ask("look");
}

for (const [button, input, use] of [
  ["open", "memory-file", (files) => act(() => open(files))],
  ["add", "stored-files", storeFiles],
  ["load", "probe-file", putOnPad],
]) {
  $(button).onclick = () => $(input).click();
  $(input).onchange = () => {
    use([...$(input).files]);
    $(input).value = ""; // So that the same file can be chosen again.
  };
}

// One file dropped on the pad is a probe. Anything else is stored. No drop leaves the page.
const dropTarget = (event) => {
  const alone = event.dataTransfer.items.length === 1;
  return (alone && event.target.closest?.("#pad-card, #recall-card") && $("pad-card")) || $("shelf-card");
};
const unmark = () => document.querySelector(".target")?.classList.remove("target");
addEventListener("dragleave", unmark);
addEventListener("dragover", (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  unmark();
  dropTarget(event).classList.add("target");
});
addEventListener("drop", (event) => {
  const files = [...event.dataTransfer.files];
  unmark();
  if (!files.length) return;
  event.preventDefault();
  $("memory-tab").click();
  (dropTarget(event) === $("pad-card") ? putOnPad : storeFiles)(files);
});

$("noise").onclick = () => pad.addNoise(0.1);
$("wipe-half").onclick = pad.wipeHalf;
$("clear").onclick = clearPad;
$("recall").onclick = () => act(askRecall);
$("undo").onclick = () => act(() => ask("undo"));
$("neuron").oninput = () => inTurn(askNeuron);
$("temperature").oninput = showControls;
$("how").onchange = () => recall && act(askRecall);
$("save").onclick = () => act(async () => {
  if (!memory.work.own_file) return download();
  if (await ask("save", {}, [], () => ["Download a copy", () => act(download)])) say(`Saved in ${memory.work.file}.`);
});
$("storing").onsubmit = (event) => {
  event.preventDefault();
  const pixels = [...pad.pixels];
  change("store", { pixels, name: $("name").value }, [], () => {
    if (pixels.every((pixel, n) => pixel === pad.pixels[n])) pad.drawn = false;
    $("name").value = "";
    $("shelf").scrollLeft = $("shelf").scrollWidth;
  });
};
$("rule").onchange = () => {
  const again = Boolean(recall);
  change("learn_by", { rule: $("rule").value }, [], () => again && askRecall());
};
$("memory-on").onchange = () => {
  const on = $("memory-on").value;
  act(async () => (await ask("run_on", { on })) && recall && askRecall());
};
$("new").onclick = () => {
  $("new-dialog").returnValue = "";
  $("new-dialog").showModal();
};
$("new-dialog").onclose = () => $("new-dialog").returnValue && act(async () => {
  if (mayReplace() && (await ask("new", { side: $("side").valueAsNumber }))) clearPad();
});

repaintWith(showShelf);
askBeforeLeavingIf(unsaved);
showControls();
showRecall(memory, null);

inTurn(async () => {
  if (await ask("look")) await start();
  if (!memory.work || kept.pixels?.length !== memory.work.size) return;
  Object.entries(FIELDS).forEach(([id, property], n) => ($(id)[property] = kept.fields[n]));
  choose("tool", kept.tool);
  showControls();
  pad.set(kept.pixels, kept.drawn);
  if (kept.version === memory.version) showRecall(memory, kept.recall, kept.frame);
  await askNeuron();
});
