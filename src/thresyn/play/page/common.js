// Small helpers for elements, and for what a reload must keep.

export const $ = (id) => document.getElementById(id);

/** Strings among the children become text, never markup. */
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** A name that is cut short keeps the number which tells it from its neighbours. */
export function nameTag(name) {
  const [, head, number] = name.match(/^(.*?)( \(\d+\)|)$/s);
  return element("span", { className: "name", title: name }, element("span", {}, head), number);
}

export const chosen = (name) => document.querySelector(`[name="${name}"]:checked`).value;

export function choose(name, value) {
  document.querySelector(`[name="${name}"][value="${value}"]`).checked = true;
}

export function fillChoices(select, titles, value) {
  select.replaceChildren(...Object.entries(titles).map(([key, title]) => new Option(title, key)));
  if (value in titles) select.value = value;
}

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

export const unpacked = (base64) => Uint8Array.from(atob(base64), (c) => c.charCodeAt(0));

export function shown(value, digits = 0) {
  const rounded = Number(value.toFixed(digits)) + 0; // Adding zero takes the sign off -0.
  return rounded.toLocaleString("en", { maximumFractionDigits: digits }).replace("-", "−");
}

export const counted = (count, noun) =>
  `${shown(count)} ${noun}${count === 1 ? "" : noun.endsWith("s") ? "es" : "s"}`;

/** Where something was computed, with its cycles and their time at the board's clock. */
export function costText({ where, cycles, clock_mhz: clock }) {
  if (cycles === null) return `On ${where}.`;
  if (clock === null) return `${counted(cycles, "cycle")} on ${where}, in a build that is no board’s.`;
  const micro = cycles / clock;
  const [time, unit] = micro < 1e3 ? [micro, "µs"] : micro < 1e6 ? [micro / 1e3, "ms"] : [micro / 1e6, "s"];
  const spent = `${Number(time.toPrecision(3))}\u00a0${unit} at ${clock}\u00a0MHz`;
  return `${counted(cycles, "cycle")}, or ${spent}, on ${where}.`;
}

export const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** Gives what `current` returned when the page was last left, if this is a reload. */
export function keptOverReloads(name, current) {
  const key = location.pathname + name;
  addEventListener("pagehide", () => sessionStorage.setItem(key, JSON.stringify(current())));
  return JSON.parse(sessionStorage.getItem(key)) ?? {};
}

export function askBeforeLeavingIf(unsaved) {
  addEventListener("beforeunload", (event) => unsaved() && event.preventDefault());
}
