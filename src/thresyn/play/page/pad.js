// The picture that is drawn on and spoiled, by pointer or by keyboard.

import { Cells, UNKNOWN, repaintWith, surface } from "./canvas.js";
import { $, ARROWS, chosen, clamp } from "./common.js";

const TOOLS = { ink: 255, erase: 0, wipe: UNKNOWN };
const canvas = $("pad");

export const pad = {
  pixels: [],
  shape: null,
  /** Whether it has strokes that are not stored. */
  drawn: false,

  set(pixels, drawn = false) {
    Object.assign(pad, { pixels: Array.from(pixels), drawn });
    paint();
  },

  /** Flips that share of the known pixels. */
  addNoise(share) {
    const left = [...pad.pixels.keys()].filter((n) => pad.pixels[n] !== UNKNOWN);
    for (let flips = Math.ceil(share * left.length); flips > 0; flips--) {
      const [n] = left.splice(Math.floor(Math.random() * left.length), 1);
      pad.pixels[n] = 255 - pad.pixels[n];
    }
    paint();
  },

  wipeHalf() {
    const { width, height, size } = pad.shape;
    pad.pixels.fill(UNKNOWN, height > 1 ? Math.ceil(height / 2) * width : Math.ceil(size / 2));
    paint();
  },
};

let cursor = [0, 0];
let stroke = null;

function paint() {
  if (!pad.shape) return void surface(canvas);
  cursor = [clamp(cursor[0], 0, pad.shape.width - 1), clamp(cursor[1], 0, pad.shape.height - 1)];
  const cells = new Cells(canvas, pad.shape).draw(pad.pixels);
  if (canvas.matches(":focus-visible")) cells.ring(cursor[1] * pad.shape.width + cursor[0], "low");
}

function fill([x0, y0], [x1, y1]) {
  const { width, height, size } = pad.shape;
  for (let y = Math.min(y0, y1); y <= Math.max(y0, y1) && y < height; y++) {
    for (let x = Math.min(x0, x1); x <= Math.max(x0, x1) && x < width; x++) {
      if (y * width + x < size) pad.pixels[y * width + x] = TOOLS[chosen("tool")];
    }
  }
  pad.drawn ||= chosen("tool") === "ink";
}

/** A pointer reports only some of the cells that it crosses. Finer pictures get a wider brush. */
function line([x0, y0], [x1, y1]) {
  const spread = Math.floor(Math.min(pad.shape.width, pad.shape.height) / 20);
  const steps = Math.max(Math.abs(x1 - x0), Math.abs(y1 - y0), 1);
  for (let n = 0; n <= steps; n++) {
    const [x, y] = [x0 + ((x1 - x0) * n) / steps, y0 + ((y1 - y0) * n) / steps].map(Math.round);
    fill([x, y], [x + spread, y + spread]);
  }
}

function drag(event) {
  if (stroke?.pointer !== event.pointerId) return;
  const cell = new Cells(canvas, pad.shape).at(event);
  if (chosen("tool") === "wipe") {
    pad.pixels = [...stroke.before];
    fill(stroke.first, cell);
  } else {
    line(cursor, cell);
  }
  cursor = cell;
  paint();
}

canvas.onpointerdown = (event) => {
  if (!pad.shape || event.button || stroke) return;
  canvas.setPointerCapture(event.pointerId);
  cursor = new Cells(canvas, pad.shape).at(event);
  stroke = { pointer: event.pointerId, first: cursor, before: [...pad.pixels] };
  drag(event);
};
canvas.onpointermove = drag;
canvas.onpointerup = canvas.onpointercancel = (event) => {
  if (stroke?.pointer === event.pointerId) stroke = null;
};

canvas.onkeydown = (event) => {
  const move = ARROWS[event.key];
  if (!pad.shape || !(move || [" ", "Enter"].includes(event.key))) return;
  event.preventDefault();
  if (event.key === "Enter") return $("recall").click();
  const { width, height } = pad.shape;
  const from = cursor;
  if (move) cursor = [clamp(from[0] + move[0], 0, width - 1), clamp(from[1] + move[1], 0, height - 1)];
  if (!move || event.shiftKey) fill(from, cursor);
  const pixel = pad.pixels[cursor[1] * width + cursor[0]];
  const state = pixel === UNKNOWN ? "unknown" : pixel > 127 ? "ink" : "paper";
  $("pad-status").textContent = `Row ${cursor[1] + 1}, column ${cursor[0] + 1}: ${state}`;
  paint();
};
canvas.onfocus = canvas.onblur = paint;
repaintWith(paint, canvas);
