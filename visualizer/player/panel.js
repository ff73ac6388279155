// One world's panel: a canvas of shapes, with its title, status and gauge.

import { element, meter, setText } from "./dom.js";
import { FramePicture } from "./frames.js";
import { GridPicture } from "./grid.js";
import { mix } from "./look.js";

const OVERVIEW = { share: 0.3, widest: 13, from: 11 }; // of a panel's width, and in ems
const FUTURE_WIDTHS = { future: 0.09, elite: 0.15, plan: 0.22 }; // in ems

export class Panel {
  constructor(send) {
    this.title = element("h3");
    this.status = element("span", "state");
    this.canvas = element("canvas");
    this.canvas.role = "img";
    this.gauge = meter(["", 1, "", "world"]);
    this.gauge.classList.add("gauge");
    [this.label, this.fill, this.reading] = this.gauge.querySelectorAll(".label, .fill, .reading");
    const header = element("header", "", this.title, this.status);
    this.note = element("p", "panel-note");
    this.node = element("section", "panel", header, element("div", "picture", this.canvas), this.gauge, this.note);
    Object.assign(this, { size: [0, 0], em: 0 });
    this.cells = new GridPicture(this.canvas, send, () => this.draw(this.step));
    this.frames = new FramePicture(() => this.draw(this.step));
    this.canvas.onclick = ({ offsetX, offsetY }) => {
      if (!this.panel.chart?.click) return;
      const [[left, bottom, right, top], [width, height]] = [this.panel.chart.box, this.size];
      send(this.panel.chart.click, [
        left + ((right - left) * offsetX) / width,
        top - ((top - bottom) * offsetY) / height,
      ]);
    };
    new ResizeObserver(([entry]) => {
      this.size = [entry.contentRect.width, entry.contentRect.height];
      [this.canvas.width, this.canvas.height] = this.size.map((side) => Math.round(side * devicePixelRatio));
      this.em = Number.parseFloat(getComputedStyle(this.node).fontSize); // the diagram has a size of its own
      if (this.panel) this.draw(this.step);
    }).observe(this.canvas.parentElement);
  }

  load(player, panel, look) {
    Object.assign(this, { player, panel, look });
    setText(this.title, panel.title);
    setText(this.label, panel.gauge_label);
    this.canvas.ariaLabel = `${panel.title} episode`;
    this.node.style.setProperty("--world", `var(--${panel.role})`);
    this.title.style.color = `var(--${panel.role}-text)`;
    this.node.dataset.role = panel.role;
    this.gauge.hidden = !panel.gauge.length;
    this.film = panel.layers.length === 1 && panel.role === "real" ? player.film : null;
    setText(this.note, this.film ? "" : panel.note);
    this.pictures = [];
    Object.assign(this.node.dataset, {
      film: Boolean(this.film),
      grid: Boolean(panel.grid),
      frames: Boolean(panel.images),
      chart: Boolean(panel.chart),
      click: Boolean(panel.chart?.click),
    });
    this.frames.load(panel.images?.frames);
    this.cells.load(this.film ? null : panel.grid, look, player.grid_style);
  }

  draw(step) {
    const { player, panel } = this;
    const at = (list) => list[Math.min(step, list.length - 1)];
    this.step = step;
    setText(this.status, at((panel.chart ?? panel.grid ?? panel.images ?? player.tracks[panel.role]).status));
    if (panel.gauge.length) {
      const [risk, reading] = at(panel.gauge);
      this.fill.style.transform = `scaleX(${risk})`;
      setText(this.reading, reading);
    }
    const pen = this.canvas.getContext("2d");
    pen.restore(); // to the state in which the last picture began
    pen.save();
    pen.clearRect(0, 0, this.canvas.width, this.canvas.height);
    pen.scale(devicePixelRatio, devicePixelRatio);
    if (panel.chart) {
      const { box, backdrop, frames } = panel.chart;
      return this.paint(pen, [...backdrop, ...at(frames)], panel.role, false, box, this.size, false);
    }
    if (panel.images) return this.frames.draw(pen, step, this.size);
    if (this.film) return this.project(pen, step);
    if (panel.grid) return this.cells.draw(pen, step, this.size, this.em);
    const world = (box, size, small) => {
      this.paint(pen, player.backdrop, "neutral", false, box, size, small);
      for (const [role, ghost] of panel.layers) {
        const { futures, frames } = player.tracks[role];
        if (futures.length && !small) this.paint(pen, at(futures), "imagined", false, box, size, small);
        this.paint(pen, at(frames), role, ghost, box, size, small);
      }
    };
    const closeUp = at(player.tracks[panel.followed].close_ups);
    world(closeUp ?? player.box, this.size, false);
    if (!closeUp || this.size[0] < OVERVIEW.from * this.em) return;
    // The close-up follows the cart, so a small picture of the whole scene says where that is.
    const [left, bottom, right, top] = player.box;
    const [em, ink] = [this.em, this.look.ink];
    const width = Math.min(OVERVIEW.share * this.size[0], OVERVIEW.widest * em);
    const size = [width, (width * (top - bottom)) / (right - left)];
    pen.translate(0.6 * em, 1.5 * em);
    Object.assign(pen, { fillStyle: ink, globalAlpha: 0.06 });
    pen.beginPath();
    const radius = 0.3 * em;
    pen.moveTo(radius, 0);
    pen.arcTo(width, 0, ...size, radius);
    pen.arcTo(...size, 0, size[1], radius);
    pen.arcTo(0, size[1], 0, 0, radius);
    pen.arcTo(0, 0, width, 0, radius);
    pen.fill();
    pen.clip();
    world(player.box, size, true);
  }

  // The environment's own picture. A long episode has one only every few steps, and then says which it is.
  /** @param {CanvasRenderingContext2D} pen */
  project(pen, step) {
    const { frames, stride } = this.film;
    const last = (this.panel.grid?.path ?? this.player.tracks.real.frames).length - 1;
    const index = step >= last ? frames.length - 1 : Math.floor(step / stride);
    for (let at = index; at < Math.min(index + 8, frames.length); at++)
      this.pictures[at] ??= Object.assign(new Image(), {
        src: `data:image/jpeg;base64,${frames[at]}`,
        onload: () => this.awaited === at && this.draw(this.step),
      });
    this.awaited = this.pictures[index].complete ? null : index;
    if (this.awaited === null) this.picture = this.pictures[index];
    if (!this.picture) return;
    const [[width, height], picture] = [this.size, this.picture];
    const top = 1.3 * this.em;
    const scale = Math.min(width / picture.width, (height - top) / picture.height);
    const [left, across, down] = [(width - picture.width * scale) / 2, picture.width * scale, picture.height * scale];
    pen.drawImage(picture, left, top + (height - top - down) / 2, across, down);
    if (step >= last || stride === 1) return;
    Object.assign(pen, { font: `${0.8 * this.em}px ${this.look.font}`, fillStyle: this.look.colours.neutral });
    pen.fillText(`picture of step ${index * stride}`, left + 0.5 * this.em, (height + down) / 2 - 0.5 * this.em);
  }

  /** @param {CanvasRenderingContext2D} pen */
  paint(pen, shapes, role, ghost, [left, bottom, right, top], [width, height], small) {
    const { colours, ink, surface, font } = this.look;
    const em = this.em * (small ? 0.5 : 1);
    const scale = Math.min(width / (right - left), height / (top - bottom));
    // A chart takes all the room that there is.
    const [across, up] = this.panel.chart ? [width / (right - left), height / (top - bottom)] : [scale, scale];
    const place = ([x, y]) => [
      width / 2 + (x - (left + right) / 2) * across,
      height / 2 - (y - (bottom + top) / 2) * up,
    ];
    const inks = { body: colours[role], limb: colours[role], action: ink, limit: colours.danger };
    const type = { textAlign: "center", textBaseline: "middle", font: `${0.85 * em}px ${font}` };
    Object.assign(pen, { lineJoin: "round", ...type });

    const ramp = this.player.score_colours;
    const labels = [];
    for (const [kind, part, points, radius, text, thickness] of shapes) {
      const solid = part === "body" || part === "limb";
      if (ghost && !solid) continue;
      if (small && (kind === "text" || (role !== "neutral" && !solid))) continue;
      pen.fillStyle = pen.strokeStyle = inks[part] ?? colours.neutral;
      pen.globalAlpha = ghost ? 0.4 : part === "limit" ? 0.6 : 1;
      pen.lineWidth = em * ({ action: 0.2, ground: 0.13, limb: kind === "line" ? 0.18 : 0.08 }[part] ?? 0.08);
      pen.setLineDash(kind === "line" && solid && role === "imagined" ? [em * 0.4, em * 0.25] : []);
      if (part in FUTURE_WIDTHS) {
        pen.strokeStyle = part === "plan" ? ink : ramp[Math.round(radius * (ramp.length - 1))];
        pen.globalAlpha = part === "future" ? 0.35 + 0.45 * radius : 1;
        pen.lineWidth = em * (thickness || FUTURE_WIDTHS[part]);
      }
      pen.lineCap = thickness ? "round" : "butt";
      pen.beginPath();
      if (kind === "circle") pen.arc(...place(points[0]), radius * scale, 0, 2 * Math.PI);
      else for (const point of points) pen.lineTo(...place(point));

      if (kind === "text") {
        const [x, y] = place(points[0]);
        const half = pen.measureText(text).width / 2;
        const crowded = labels.some(([x0, y0, its]) => Math.abs(x - x0) < half + its && Math.abs(y - y0) < 0.8 * em);
        if (crowded || x < half || x > width - half) continue; // a label is whole and clear, or left out
        labels.push([x, y, half]);
        pen.fillText(text, x, y);
      } else if (kind === "line") pen.stroke();
      else if (solid && role === "imagined" && !small) {
        // Pale and dashed, so that colour is not the only cue. Over a solid real one it is hollow.
        pen.closePath();
        pen.fillStyle = mix(colours[role], 0.45, surface);
        if (!this.panel.layers.some(([other, faint]) => other !== role && !faint)) pen.fill();
        pen.lineWidth = em * 0.14;
        pen.setLineDash([em * 0.4, em * 0.2]);
        pen.stroke();
      } else {
        pen.closePath();
        pen.fill();
        pen.strokeStyle = surface;
        if (solid && !ghost && !small) pen.stroke();
      }
    }
  }
}
