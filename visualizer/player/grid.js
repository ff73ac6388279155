// A panel's grid of cells. The cells stay on a canvas of their own, so that a frame repaints only those that change.

import { element } from "./dom.js";
import { mix } from "./look.js";

const ROOMY_CELL = 2.2; // ems from which a cell has room for its number

export class GridPicture {
  constructor(canvas, onCells, redraw) {
    Object.assign(this, { board: element("canvas"), grid: null, stroke: null });
    const cellAt = ({ offsetX, offsetY }) => {
      const [row, column] = [(offsetY - this.top) / this.side, (offsetX - this.left) / this.side].map(Math.floor);
      return row >= 0 && row < this.grid.rows && column >= 0 && column < this.grid.columns ? [row, column] : null;
    };
    const end = (finished) => {
      const stroke = this.stroke;
      this.stroke = null;
      if (!stroke || !this.grid) return;
      if (finished)
        onCells(
          this.grid.click,
          stroke.map(([row, column]) => row * this.grid.columns + column),
        );
      redraw();
    };
    canvas.onpointerdown = (event) => {
      const cell = this.grid?.click && !event.button && cellAt(event);
      if (!cell) return;
      this.stroke = [cell];
      canvas.setPointerCapture(event.pointerId);
      redraw();
    };
    canvas.onpointermove = (event) => {
      const cell = this.stroke && this.grid?.drags && cellAt(event);
      // A quick hand skips cells, so those between are filled in.
      for (let at = this.stroke?.at(-1); cell && String(at) !== String(cell); this.stroke.push(at)) {
        const [down, right] = [cell[0] - at[0], cell[1] - at[1]];
        at = Math.abs(down) > Math.abs(right) ? [at[0] + Math.sign(down), at[1]] : [at[0], at[1] + Math.sign(right)];
      }
      if (cell) redraw();
    };
    canvas.onpointerup = () => end(true);
    canvas.onpointercancel = () => end(false);
  }

  load(grid, look, style) {
    Object.assign(this, { grid, look, style, painted: null });
  }

  /** @param {CanvasRenderingContext2D} pen */
  draw(pen, step, [width, height], em) {
    const { grid } = this;
    const at = (list) => list[Math.min(step, list.length - 1)];
    const side = Math.floor(devicePixelRatio * Math.min(width / grid.columns, height / grid.rows)) / devicePixelRatio;
    if (!(side > 0)) return;
    if (side !== this.side || step < this.painted) this.painted = null;
    const [left, top] = [width - side * grid.columns, height - side * grid.rows].map((room) => Math.round(room / 2));
    Object.assign(this, { side, left, top, em });
    this.paintCells(step);
    pen.translate(left, top);
    pen.drawImage(this.board, 0, 0, side * grid.columns, side * grid.rows);
    Object.assign(pen, { lineJoin: "round", lineCap: "round", textAlign: "center", textBaseline: "middle" });
    const end = grid.progress.length ? at(grid.progress) + 1 : 0;
    const trail = grid.path.slice(Math.max(end - 1 - grid.trail, 0), end).filter(Boolean);
    this.paintAgent(pen, trail);
    for (const mark of at(grid.marks) ?? []) this.paintMark(pen, mark);
    Object.assign(pen, { fillStyle: this.look.colours.real, globalAlpha: 0.35 });
    for (const [row, column] of this.stroke ?? []) pen.fillRect(column * side, row * side, side, side);
  }

  paintCells(step) {
    const { grid, side, board } = this;
    const fresh = this.painted === null;
    if (fresh) [board.width, board.height] = [grid.columns, grid.rows].map((n) => n * side * devicePixelRatio);
    const changes = grid.changes.slice(fresh ? 0 : this.painted + 1, step + 1);
    const pen = board.getContext("2d");
    for (const [index, cell] of Object.entries(Object.assign({}, fresh && grid.cells, ...changes))) {
      const corner = [index % grid.columns, Math.floor(index / grid.columns)];
      pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, ...corner.map((n) => n * side * devicePixelRatio));
      if (cell[0] !== "none") this.paintCell(pen, cell);
    }
    this.painted = step;
  }

  /** @param {CanvasRenderingContext2D} pen */
  paintCell(pen, [kind, letter, shade, text, arrows, edges, dot]) {
    const { side, em, style } = this;
    const { colours, ink, paper, font } = this.look;
    const [role, share] = shade ? [this.grid.shade_role, shade * style.strongest] : style.fills[kind];
    const gap = side > 12 && kind !== "wall" ? 0.5 : 0;
    pen.fillStyle = mix(ink, 0.16, paper);
    pen.fillRect(0, 0, side, side);
    pen.fillStyle = mix(colours[role] ?? ink, share, paper);
    pen.fillRect(gap, gap, side - 2 * gap, side - 2 * gap);
    Object.assign(pen, { fillStyle: mix(ink, 0.78, paper), textAlign: "center", textBaseline: "middle" });
    const thickness = Math.max(0.07 * side, 1);
    for (const [down, right] of edges) {
      const corner = [right > 0 ? side - thickness : 0, down > 0 ? side - thickness : 0];
      pen.fillRect(...corner, right ? thickness : side, down ? thickness : side);
    }
    if (dot) {
      pen.fillStyle = colours.pink;
      pen.beginPath();
      pen.arc(0.2 * side, 0.2 * side, 0.18 * side * dot, 0, 2 * Math.PI);
      pen.fill();
    }
    const numbered = text && side > ROOMY_CELL * em;
    const middle = [side / 2, side * (numbered && (arrows.length || letter) ? 0.38 : 0.5)];
    pen.fillStyle = kind === "fog" ? paper : ink;
    for (const [down, right] of arrows) {
      const [reach, size] = arrows.length > 1 ? [0.27 * side, 0.14 * side] : [0.15 * side, 0.28 * side];
      head(pen, [middle[0] + right * reach, middle[1] + down * reach], Math.atan2(down, right), size);
    }
    Object.assign(pen, { font: `600 ${(numbered ? 0.38 : 0.55) * side}px ${font}` });
    if (side > 9) pen.fillText(kind === "fog" && side > em ? "?" : letter, middle[0], middle[1] + 0.03 * side);
    Object.assign(pen, { font: `${Math.min(0.29 * side, 1.2 * em)}px ${font}` });
    if (numbered) pen.fillText(text, side / 2, side * (arrows.length || letter ? 0.77 : 0.53));
  }

  centre([row, column]) {
    return [(column + 0.5) * this.side, (row + 0.5) * this.side];
  }

  /** @param {CanvasRenderingContext2D} pen */
  paintAgent(pen, trail) {
    if (!trail.length) return;
    const { side, grid } = this;
    const [colour, imagined] = [this.look.colours[grid.path_role], grid.path_role === "imagined"];
    Object.assign(pen, { strokeStyle: colour, lineWidth: Math.max(0.07 * side, 2), globalAlpha: 0.6 });
    pen.setLineDash(imagined ? [0.12 * side, 0.16 * side] : []);
    pen.beginPath();
    for (const point of trail) pen.lineTo(...this.centre(point));
    pen.stroke();
    // Over a cell's arrow and number the agent is only a ring, so that they can still be read.
    const hollow = grid.cells.some(([, , , text]) => text) && side > this.em;
    Object.assign(pen, { fillStyle: colour, globalAlpha: 1 });
    pen.beginPath();
    pen.arc(...this.centre(trail.at(-1)), Math.max((hollow ? 0.43 : 0.3) * side, 4), 0, 2 * Math.PI);
    if (hollow) pen.stroke();
    else pen.fill();
  }

  /** @param {CanvasRenderingContext2D} pen */
  paintMark(pen, [kind, role, at, to, strength, text]) {
    const { side } = this;
    const [[x, y], colour] = [this.centre(at), this.look.colours[role]];
    const size = Math.min(side, 4.5 * this.em); // a large cell does not need a large arrow
    const lineWidth = Math.max(size * (0.03 + 0.06 * strength), 1.5);
    Object.assign(pen, { strokeStyle: colour, fillStyle: colour, globalAlpha: 0.15 + 0.85 * strength, lineWidth });
    pen.setLineDash(role === "imagined" ? [0.1 * size, 0.14 * size] : []);
    pen.beginPath();
    if (kind === "outline") pen.strokeRect(x - side / 2, y - side / 2, side, side);
    if (kind === "arrow") {
      const [endX, endY] = this.centre(to);
      const angle = Math.atan2(endY - y, endX - x);
      const short = (distance) => [endX - distance * Math.cos(angle), endY - distance * Math.sin(angle)];
      pen.moveTo(x + 0.15 * side * Math.cos(angle), y + 0.15 * side * Math.sin(angle));
      pen.lineTo(...short(0.1 * side + 0.25 * size));
      pen.stroke();
      head(pen, short(0.1 * side), angle, 0.3 * size);
    }
    if (kind === "badge") {
      const [radius, spot] = [Math.max(0.2 * side, 0.45 * this.em), [x + 0.32 * side, y - 0.32 * side]];
      pen.arc(...spot, radius, 0, 2 * Math.PI);
      pen.fill();
      Object.assign(pen, { fillStyle: "#000", font: `700 ${1.5 * radius}px ${this.look.font}` });
      pen.fillText(text, spot[0], spot[1] + 0.08 * radius);
    }
  }
}

// A filled triangle with its tip at a point.
function head(pen, [x, y], angle, size) {
  pen.beginPath();
  pen.moveTo(x, y);
  for (const turn of [-0.5, 0.5]) pen.lineTo(x - size * Math.cos(angle + turn), y - size * Math.sin(angle + turn));
  pen.fill();
}
