// Drawing pictures and charts in the theme's colours. A pixel is a byte of ink, or UNKNOWN.

import { clamp, element, shown } from "./common.js";

export const UNKNOWN = -1;

const sampler = document.body.appendChild(element("i", { hidden: true }));
const colours = new Map();
const painters = new Set();

/** The red, green and blue of one of the style sheet's colours. */
export function rgb(name) {
  if (!colours.has(name)) {
    sampler.style.color = `var(--${name})`;
    colours.set(name, getComputedStyle(sampler).color.match(/[\d.]+/g).slice(0, 3).map(Number));
  }
  return colours.get(name);
}

export const colour = (name, opacity = 1) => `rgb(${rgb(name).join(" ")} / ${opacity})`;

export function mixed(from, to, share) {
  const ends = rgb(to);
  return rgb(from).map((start, n) => start + (ends[n] - start) * share);
}

export const inked = (pixel) => (pixel === UNKNOWN ? rgb("unknown") : mixed("paper", "ink", pixel / 255));

/** From `low` at 1, through paper at 128, to `high` at 255. */
export const diverging = (shade, strength = 1) =>
  mixed("paper", shade < 128 ? "low" : "high", (strength * Math.abs(shade - 128)) / 127);

/** Calls `paint` when the theme changes, or the size of one of `canvases`. */
export function repaintWith(paint, ...canvases) {
  painters.add(paint);
  const observer = new ResizeObserver(() => paint());
  for (const canvas of canvases) observer.observe(canvas);
}

export function themeChanged() {
  colours.clear();
  for (const paint of painters) paint();
}

/** Clears `canvas`, and gives a context that counts in CSS pixels, with the width and height. */
export function surface(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  const [across, down] = [width, height].map((side) => Math.round(side * devicePixelRatio));
  if (canvas.width !== across || canvas.height !== down) Object.assign(canvas, { width: across, height: down });
  const context = canvas.getContext("2d");
  context.reset();
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = `12px ${getComputedStyle(canvas).fontFamily}`;
  return [context, width, height];
}

/** A canvas with one pixel for each value. `shade` gives its colour, and perhaps its opacity. */
export function bitmap(values, width, shade = inked, canvas = element("canvas")) {
  const image = new ImageData(width, Math.ceil(values.length / width));
  const shades = new Map();
  values.forEach((value, n) => {
    if (!shades.has(value)) shades.set(value, [...shade(value), 255].slice(0, 4));
    image.data.set(shades.get(value), 4 * n);
  });
  Object.assign(canvas, { width, height: image.height }).getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

/** A picture of square cells, as large as fits in the middle of a canvas. */
export class Cells {
  constructor(canvas, { width, height }) {
    this.side = Math.min(canvas.clientWidth / width, canvas.clientHeight / height);
    this.left = (canvas.clientWidth - this.side * width) / 2;
    this.top = (canvas.clientHeight - this.side * height) / 2;
    Object.assign(this, { canvas, width, height });
  }

  /** The column and row under a pointer, or the nearest. */
  at({ clientX, clientY }) {
    const box = this.canvas.getBoundingClientRect();
    const cell = (offset, count) => clamp(Math.floor(offset / this.side), 0, count - 1);
    return [cell(clientX - box.left - this.left, this.width), cell(clientY - box.top - this.top, this.height)];
  }

  draw(values, shade) {
    const { side, left, top, width, height } = this;
    [this.context] = surface(this.canvas);
    this.context.imageSmoothingEnabled = false;
    this.context.drawImage(bitmap(values, width, shade), left, top, side * width, side * height);
    if (side >= 9) {
      this.context.fillStyle = colour("quiet", 0.16);
      for (let x = 1; x < width; x++) this.context.fillRect(Math.round(left + x * side), top, 1, side * height);
      for (let y = 1; y < height; y++) this.context.fillRect(left, Math.round(top + y * side), side * width, 1);
    }
    return this;
  }

  ring(index, name) {
    const { context, side } = this;
    const [x, y] = this.#corner(index);
    context.lineWidth = clamp(side / 8, 1.5, 4);
    context.strokeStyle = colour(name);
    const inset = context.lineWidth / 2;
    context.strokeRect(x + inset, y + inset, side - 2 * inset, side - 2 * inset);
  }

  dot(index, name) {
    const { context, side } = this;
    const [x, y] = this.#corner(index);
    context.fillStyle = colour(name);
    context.beginPath();
    context.arc(x + side / 2, y + side / 2, Math.max(1.5, side / 8), 0, 2 * Math.PI);
    context.fill();
  }

  #corner(index) {
    return [this.left + (index % this.width) * this.side, this.top + Math.floor(index / this.width) * this.side];
  }
}

/** Lines of `values` against their index, which are faint after the index `now`. */
export function chart(canvas, lines, now, { empty = "", range, length } = {}) {
  const [context, width, height] = surface(canvas);
  const all = range ?? lines.flatMap((line) => line.values).filter((value) => value !== null);
  context.fillStyle = colour("quiet");
  context.textBaseline = "middle";
  if (!lines.some((line) => line.values.length)) {
    context.textAlign = "center";
    context.fillText(empty, width / 2, height / 2);
    return;
  }
  const [low, high] = [Math.min, Math.max].map((pick) => all.reduce((a, b) => pick(a, b)));
  const label = (value) => shown(value, high - low < 20 ? 1 : 0);
  const left = 14 + Math.max(...[low, high].map((value) => context.measureText(label(value)).width));
  const count = length ?? lines[0].values.length;
  const x = (index) => left + ((width - left - 8) * index) / Math.max(1, count - 1);
  const y = (value) => 8 + (height - 16) * (high === low ? 0.5 : (high - value) / (high - low));
  context.textAlign = "right";
  for (const value of new Set([low, high])) {
    context.fillStyle = colour("quiet");
    context.fillText(label(value), left - 10, y(value));
    context.fillStyle = colour("edge");
    context.fillRect(left - 4, Math.round(y(value)), width, 1);
  }
  context.lineWidth = 2;
  context.lineJoin = "round";
  for (const { values, name, dashed } of lines.toReversed()) {
    context.setLineDash(dashed ? [6, 6] : []);
    for (const [end, opacity] of [[values.length - 1, 0.22], [now, 1]]) {
      context.strokeStyle = colour(name, opacity);
      context.beginPath();
      values.forEach((value, n) => value !== null && n <= end && context.lineTo(x(n), y(value)));
      context.stroke();
    }
    if ((values[now] ?? null) === null) continue;
    context.fillStyle = colour(name);
    context.beginPath();
    context.arc(x(now), y(values[now]), 4.5, 0, 2 * Math.PI);
    context.fill();
  }
}
