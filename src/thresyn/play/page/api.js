// Requests to the server, one at a time, with their progress and their messages.

import { $, element } from "./common.js";

const QUIET_MS = 600;
const POLL_MS = 300;
const GONE = "thresyn play does not answer. If it has stopped, its terminal says where any unsaved memory is.";

let queue = Promise.resolve();
let waiting = 0;

/** Runs `job` after those before it. The page is marked busy until all are done. */
export function inTurn(job) {
  waiting += 1;
  document.body.dataset.busy = true;
  queue = queue.then(job).catch((error) => {
    say(String(error), { error: true });
    reportError(error);
  }).finally(() => {
    waiting -= 1;
    document.body.dataset.busy = waiting > 0;
  });
  return queue;
}

/** Gives the reply, which has `error` if anything went wrong. Call it from a job. */
export async function post(path, values = {}, files = []) {
  let body = JSON.stringify(values);
  let headers = { "Content-Type": "application/json" };
  if (files.length) {
    const form = new FormData();
    form.append("arguments", body);
    for (const file of files) form.append("files", file);
    [body, headers] = [form, {}];
  }
  const done = showProgress();
  try {
    const response = await fetch(`api/${path}`, { method: "POST", body, headers });
    if (response.headers.get("Content-Type") === "application/json") return await response.json();
    return response.ok ? { file: await response.blob() } : { error: { message: await response.text() } };
  } catch {
    const alive = files.length && (await fetch("api/progress").catch(() => null))?.ok;
    const unread = "The browser could not read that. For a folder, choose the files in it.";
    return { error: { message: alive ? unread : GONE } };
  } finally {
    done();
  }
}

function showProgress() {
  const began = performance.now();
  let timer = setTimeout(poll, QUIET_MS);
  async function poll() {
    const reply = await fetch("api/progress").then((response) => response.json()).catch(() => ({}));
    if (timer === null) return;
    const seconds = Math.floor((performance.now() - began) / 1000);
    $("progress-text").textContent = `${reply.tasks?.at(-1) ?? "Working"}…${seconds ? ` ${seconds} s` : ""}`;
    $("progress").hidden = false;
    timer = setTimeout(poll, POLL_MS);
  }
  return () => {
    clearTimeout(timer);
    timer = null;
    $("progress").hidden = true;
    $("stop").textContent = "Stop";
  };
}

/** Shows `text`, or with none takes the message away. A remedy is a label and what it does. */
export function say(text = "", { error = false, remedy } = {}) {
  const parts = text.split(/`([^`]+)`/).map((part, n) => (n % 2 ? element("code", {}, part) : part));
  $("message-text").replaceChildren(...parts);
  $("message").hidden = !text;
  $("message").classList.toggle("error", error);
  $("remedy").hidden = !remedy;
  $("remedy").textContent = remedy?.[0] ?? "";
  $("remedy").onclick = () => {
    say();
    remedy[1]();
  };
}

/** A device that cannot be used need not end the lesson. */
export function otherDevice(error, select) {
  const other = error.kind === "ToolError" ? "model" : "sim";
  if (!["DeviceError", "ToolError"].includes(error.kind) || select.value === other) return undefined;
  return [`Use the ${other === "sim" ? "simulated RTL" : "model"}`, () => {
    select.value = other;
    select.dispatchEvent(new Event("change"));
  }];
}

$("stop").onclick = () => {
  $("stop").textContent = "Stopping";
  fetch("api/stop", { method: "POST" }).catch(() => {}); // The request that is waiting says so.
};
$("dismiss").onclick = () => say();
addEventListener("keydown", (event) => event.key === "Escape" && say());
