// The plane: its points, and behind them a perceptron's line or a network's boundary.

import { bitmap, colour, diverging, surface } from "./canvas.js";
import { $, ARROWS, clamp, shown } from "./common.js";

const canvas = $("plane");
const TINT = 0.24;

export class Plane {
  cursor = [0.5, 0.5];

  /** `touch(place, reach)` is told of each click, and how far off a point may be to count. */
  constructor({ edges, grid }, touch, repaint) {
    [this.low, this.high] = edges;
    const span = this.high - this.low;
    const snap = (value) => clamp(Math.round(value * grid) / grid, this.low, this.high) + 0;
    canvas.onclick = ({ offsetX, offsetY }) => {
      const size = canvas.clientWidth;
      this.cursor = [this.low + (span * offsetX) / size, this.high - (span * offsetY) / size].map(snap);
      touch(this.cursor, (span * 11) / size);
    };
    canvas.onkeydown = (event) => {
      const move = ARROWS[event.key];
      if (!move && event.key !== " ") return;
      event.preventDefault();
      if (!move) return touch(this.cursor, 2 / grid);
      const stride = (event.shiftKey ? 1 : 4) / grid;
      this.cursor = [this.cursor[0] + move[0] * stride, this.cursor[1] - move[1] * stride].map(snap);
      $("plane-status").textContent = this.cursor.map((value) => shown(value, 2)).join(", ");
      repaint();
    };
    canvas.onfocus = canvas.onblur = repaint;
  }

  /** `weights` make a line, and `field` a boundary. The point `ringed` is the one being learned. */
  draw(points, { weights, field, ringed, wrong = [] }) {
    const [context, size] = surface(canvas);
    const { low, high } = this;
    const place = ([x1, x2]) => [(size * (x1 - low)) / (high - low), (size * (high - x2)) / (high - low)];
    const trace = (corners) => {
      context.beginPath();
      for (const corner of corners) context.lineTo(...place(corner));
    };
    const circle = (at, radius, name, width) => {
      context.beginPath();
      context.arc(...place(at), radius, 0, 2 * Math.PI);
      Object.assign(context, { strokeStyle: colour(name), lineWidth: width }).stroke();
    };
    context.fillStyle = colour("paper");
    context.fillRect(0, 0, size, size);

    if (field) {
      const side = Math.sqrt(field.length);
      const tints = bitmap(field, side, (sum) => diverging(128 + 127 * Math.tanh(sum / 2), TINT));
      context.drawImage(tints, 0.5, 0.5, side - 1, side - 1, 0, 0, size, size);
    }
    const square = [[low, low], [high, low], [high, high], [low, high]];
    const sides = weights && halves(square, square.map(([x1, x2]) => weights[0] + weights[1] * x1 + weights[2] * x2));
    for (const [name, corners] of sides ? [["high", sides.firing], ["low", sides.quiet]] : []) {
      trace(corners);
      context.fillStyle = colour(name, TINT * 0.7);
      context.fill();
    }

    Object.assign(context, { strokeStyle: colour("quiet", 0.3), lineWidth: 1, fillStyle: colour("quiet") });
    for (const at of [0, 1]) {
      for (const ends of [[[at, low], [at, high]], [[low, at], [high, at]]]) {
        trace(ends);
        context.stroke();
      }
      context.fillText(`x₁ = ${at}`, place([at, low])[0] + 5, size - 8);
      context.fillText(`x₂ = ${at}`, 6, place([low, at])[1] - 6);
    }
    Object.assign(context, { strokeStyle: colour("text"), lineWidth: 3, lineCap: "round" });
    for (const piece of field ? contour(field, low, high) : [sides?.line ?? []]) {
      trace(piece);
      context.stroke();
    }

    const radius = points.length > 8 ? 6.5 : 10;
    points.forEach((point, n) => {
      const [x, y] = place(point);
      context.beginPath();
      if (point[2]) context.arc(x, y, radius, 0, 2 * Math.PI);
      else context.roundRect(x - 0.9 * radius, y - 0.9 * radius, 1.8 * radius, 1.8 * radius, 2.5);
      const name = point[2] ? "high" : "low";
      context.fillStyle = colour(wrong[n] ? "paper" : name);
      context.fill();
      Object.assign(context, { strokeStyle: colour(name), lineWidth: 2.5 }).stroke();
    });
    if (points[ringed]) circle(points[ringed], radius + 9, "changed", 3);
    if (canvas.matches(":focus-visible")) circle(this.cursor, radius + 4, "accent", 2);
  }
}

/** Cuts a square where the sum, which is given at each corner, is zero. */
function halves(square, sums) {
  const sides = { firing: [], quiet: [], line: [] };
  square.forEach((from, n) => {
    const next = (n + 1) % square.length;
    (sums[n] >= 0 ? sides.firing : sides.quiet).push(from);
    if (sums[n] >= 0 === sums[next] >= 0) return;
    const share = sums[n] / (sums[n] - sums[next]);
    const crossing = from.map((start, axis) => start + (square[next][axis] - start) * share);
    for (const side of Object.values(sides)) side.push(crossing);
  });
  return sides;
}

/** Pieces of the line on which a square grid of sums, from the top left, passes through zero. */
function contour(sums, low, high) {
  const side = Math.sqrt(sums.length);
  const stride = (high - low) / (side - 1);
  const place = (n) => [low + (n % side) * stride, high - Math.floor(n / side) * stride];
  return sums.flatMap((_, n) => {
    if (n % side === side - 1 || n + side >= sums.length) return [];
    const corners = [n, n + 1, n + side + 1, n + side];
    const { line } = halves(corners.map(place), corners.map((corner) => sums[corner]));
    return [line.slice(0, 2), line.slice(2)];
  });
}
