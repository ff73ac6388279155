// One world's panel: a canvas of shapes, with its title, status and gauge.

import { element, setText } from "./dom.js";

function percentText(share) {
  if (share > 0 && share < 0.0005) return "<0.1%";
  if (share < 1 && share > 0.9995) return ">99.9%";
  return `${(100 * share).toFixed((share > 0 && share < 0.1) || (share > 0.99 && share < 1) ? 1 : 0)}%`;
}

export class Panel {
  constructor() {
    this.title = element("h2");
    this.status = element("span", "state");
    this.canvas = element("canvas");
    this.canvas.role = "img";
    [this.label, this.fill, this.reading] = [
      element("span", "label"),
      element("span", "fill"),
      element("span", "reading"),
    ];
    this.gauge = element("div", "meter gauge", this.label, element("span", "bar", this.fill), this.reading);
    this.node = element(
      "section",
      "panel",
      element("header", "", this.title, this.status),
      element("div", "picture", this.canvas),
      this.gauge,
    );
    this.size = [0, 0];
    new ResizeObserver(([entry]) => {
      this.size = [entry.contentRect.width, entry.contentRect.height];
      [this.canvas.width, this.canvas.height] = this.size.map((side) => Math.round(side * devicePixelRatio));
      if (this.panel) this.draw(this.step);
    }).observe(this.canvas.parentElement);
  }

  load(player, panel, look) {
    Object.assign(this, { player, panel, look });
    setText(this.title, panel.title);
    setText(this.label, panel.gauge_label);
    this.canvas.ariaLabel = `${panel.title} episode`;
    this.node.style.setProperty("--world", `var(--${panel.role})`);
    this.node.dataset.role = panel.role;
    this.gauge.hidden = !panel.gauge.length;
  }

  draw(step) {
    const { player, panel } = this;
    const at = (list) => list[Math.min(step, list.length - 1)];
    this.step = step;
    setText(this.status, at(player.tracks[panel.role].status));
    if (panel.gauge.length) {
      this.fill.style.transform = `scaleX(${at(panel.gauge)})`;
      setText(this.reading, step ? percentText(at(panel.gauge)) : "–");
    }
    const pen = this.canvas.getContext("2d");
    pen.reset();
    if (!player.box) return;
    pen.scale(devicePixelRatio, devicePixelRatio);
    this.paint(pen, player.backdrop, "neutral", false);
    for (const [role, ghost] of panel.layers) this.paint(pen, at(player.tracks[role].frames), role, ghost);
  }

  paint(pen, shapes, role, ghost) {
    const { colours, ink, surface, em, font } = this.look;
    const [left, bottom, right, top] = this.player.box;
    const [width, height] = this.size;
    const scale = Math.min(width / (right - left), height / (top - bottom));
    const place = ([x, y]) => [
      width / 2 + (x - (left + right) / 2) * scale,
      height / 2 - (y - (bottom + top) / 2) * scale,
    ];
    const inks = { body: colours[role], limb: colours[role], action: ink, limit: colours.danger };
    Object.assign(pen, {
      lineJoin: "round",
      textAlign: "center",
      textBaseline: "middle",
      font: `${0.85 * em}px ${font}`,
    });

    for (const [kind, part, points, radius, text] of shapes) {
      const solid = part === "body" || part === "limb";
      if (ghost && !solid) continue;
      pen.fillStyle = pen.strokeStyle = inks[part] ?? colours.neutral;
      pen.globalAlpha = ghost ? 0.5 : part === "limit" ? 0.6 : 1;
      pen.lineWidth = em * ({ action: 0.2, ground: 0.13 }[part] ?? 0.08);
      pen.setLineDash([]);
      pen.beginPath();
      if (kind === "circle") pen.arc(...place(points[0]), radius * scale, 0, 2 * Math.PI);
      else for (const point of points) pen.lineTo(...place(point));

      if (kind === "text") pen.fillText(text, ...place(points[0]));
      else if (kind === "line") pen.stroke();
      else if (solid && role === "imagined") {
        // Pale and dashed, so that colour is not the only cue. Over a solid real one it is hollow.
        pen.closePath();
        pen.fillStyle = `color-mix(in srgb, ${colours[role]} 45%, ${surface})`;
        if (!this.panel.layers.some(([other, faint]) => other !== role && !faint)) pen.fill();
        pen.lineWidth = em * 0.14;
        pen.setLineDash([em * 0.4, em * 0.2]);
        pen.stroke();
      } else {
        pen.closePath();
        pen.fill();
        pen.strokeStyle = surface;
        if (solid && !ghost) pen.stroke();
      }
    }
  }
}
