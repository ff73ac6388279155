// What is inside the diagram's boxes. Each is loaded once for a phase, and then shown a step at a time.

import { element, setText } from "./dom.js";
import { mix } from "./look.js";

function fill(nodes, texts) {
  for (const [index, node] of nodes.entries()) setText(node, texts[index] ?? "");
}

// A cell for each transition of one buffer, in the order that they came.
class BufferCells {
  constructor() {
    [this.canvas, this.words] = [element("canvas"), element("p")];
    const cells = element("div", "cells", this.canvas);
    this.node = element("div", "", cells, this.words);
    new ResizeObserver(([{ contentRect }]) => {
      this.canvas.width = Math.round(contentRect.width * devicePixelRatio);
      this.canvas.height = Math.round(contentRect.height * devicePixelRatio);
      if (this.step) this.show(this.step);
    }).observe(cells);
  }

  load(box, look, role) {
    Object.assign(this, { box, look, role });
  }

  show(step) {
    this.step = step;
    const [count, words] = step;
    const { box, canvas, look } = this;
    const { width, height } = canvas;
    setText(this.words, words);
    if (!width || !height) return;
    // Room is kept for the next power of two, so cells change size only when the buffer has doubled.
    const room = 2 ** Math.ceil(Math.log2(Math.max(box.steps.at(-1)[0], 256)));
    const columns = Math.ceil(Math.sqrt((room * width) / height));
    const [across, down] = [width / columns, height / Math.ceil(room / columns)];
    const gap = across > 5 ? 1 : 0;
    const corner = (row) => [(row % columns) * across, Math.floor(row / columns) * down];
    const pen = canvas.getContext("2d");
    pen.clearRect(0, 0, width, height);
    const upTo = (end, colour, alpha) => {
      Object.assign(pen, { fillStyle: colour, globalAlpha: alpha });
      const [x, y] = corner(end);
      pen.fillRect(0, 0, width, y);
      pen.fillRect(0, y, x, down);
    };
    upTo(room, look.ink, 0.06);
    upTo(count, look.colours[this.role], 0.5);
    for (let x = across; gap && x < width; x += across) pen.clearRect(Math.round(x) - gap, 0, gap, height);
    for (let y = down; gap && y < height; y += down) pen.clearRect(0, Math.round(y) - gap, width, gap);
    const size = [across, down].map((side) => Math.max(side - gap, 3 * devicePixelRatio));
    Object.assign(pen, { fillStyle: look.colours.danger, strokeStyle: look.ink, globalAlpha: 1, lineWidth: 1.5 });
    for (const row of box.terminals) if (row < count) pen.fillRect(...corner(row), ...size);
    for (const row of box.drawn) pen.strokeRect(...corner(row), ...size);
  }
}

// The replay buffer, any model buffer beside it, and the last batch.
export class BufferBox {
  constructor() {
    [this.real, this.imagined] = [new BufferCells(), new BufferCells()];
    [this.batch, this.batchWords] = [element("div", "batch"), element("p")];
    const buffers = element("div", "buffers", this.real.node, this.imagined.node);
    this.node = element("div", "inside", buffers, this.batch, this.batchWords);
  }

  load(box, look) {
    this.real.load(box, look, "real");
    this.imagined.node.hidden = !box.second;
    if (box.second) {
      const [count, words, drawn] = box.second;
      this.imagined.load({ steps: [[count]], terminals: [], drawn }, look, "imagined");
      this.imagined.show([count, words]);
    }
    const [marked, size] = box.batch;
    const cells = Math.min(size, 128);
    const cell = (_, index) => element("i", index >= Math.round((marked * cells) / size) ? "" : box.marked);
    const row = Array.from({ length: cells }, cell);
    this.batch.replaceChildren(...(box.marked === "imagined" ? row.reverse() : row));
    setText(this.batchWords, box.batch_text);
  }

  show(step) {
    this.real.show(step);
  }
}

export class AgentBox {
  constructor() {
    [this.heading, this.actions, this.value] = [element("p"), element("div", "actions"), element("b")];
    this.valueLabel = element("span");
    const critic = element("p", "value", this.valueLabel, this.value);
    this.node = element("div", "inside", this.heading, this.actions, critic);
  }

  load(box) {
    setText(this.heading, box.heading);
    setText(this.valueLabel, box.value_label);
    this.rows = box.actions.map((name) => {
      const [bar, reading] = [element("i"), element("b")];
      return { bar, reading, node: element("div", "", bar, element("span", "", name), reading) };
    });
    this.actions.replaceChildren(...this.rows.map((row) => row.node));
  }

  show([chances, chosen, value]) {
    for (const [index, { bar, reading, node }] of this.rows.entries()) {
      bar.style.transform = `scaleX(${chances[index][0]})`;
      setText(reading, chances[index][1]);
      node.className = index === chosen ? "chosen" : "";
    }
    setText(this.value, value);
  }
}

function svg(tag, attributes) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}

export class ModelBox {
  constructor() {
    this.node = element("div", "inside");
  }

  load(box, look) {
    this.look = look;
    const [inputs, units, , targets] = box.steps[0];
    const size = box.variables.length;
    const cells = [];
    const cell = (className, text, row, column, span = 1) => {
      cells.push(element("span", className, text));
      cells.at(-1).style.gridArea = `${row + 2} / ${column} / span ${span}`;
      return cells.at(-1);
    };
    const outputs = Array.from({ length: size + 2 }, (_, row) => row);
    cell("head", box.heading, -1, "1");
    cell("head middle", box.shape, -1, 3);
    cell("head number", "model", -1, 5);
    for (const [row, name] of box.variables.entries()) cell("name", name, row, 1);
    cell("output", "next state", 0, 4, size);
    cell("output", "reward", size, 4);
    cell("output", "terminal", size + 1, 4);
    this.inputs = inputs.map((_, row) => (row < size ? cell("number", "", row, 2) : cell("action", "", row, 1)));
    this.outputs = outputs.map((row) => cell("number predicted", "", row, 5));
    this.targets = targets.length ? outputs.map((row) => cell("number target", "", row, 6)) : [];
    if (targets.length) cell("head number", "target", -1, 6);
    this.node.dataset.targets = Boolean(targets.length);

    // Every input feeds the first layer, and the last feeds every output.
    const rows = (count) => Array.from({ length: count }, (_, row) => (100 * (row + 0.5)) / (size + 2));
    const spread = (layer) => layer.map((_, unit) => (100 * (unit + 0.5)) / layer.length);
    const layers = [rows(size + 1), ...units.map(spread), rows(size + 2)];
    const x = (depth) => `${(100 * depth) / (layers.length - 1)}%`;
    const network = svg("svg", { role: "img", "aria-label": `Hidden layers of ${box.shape} units` });
    for (const [depth, layer] of layers.slice(1).entries())
      for (const to of layer)
        for (const from of layers[depth])
          network.append(svg("line", { x1: x(depth), y1: `${from}%`, x2: x(depth + 1), y2: `${to}%` }));
    this.units = layers
      .slice(1, -1)
      .map((layer, depth) => layer.map((y) => svg("circle", { cx: x(depth + 1), cy: `${y}%`, r: "0.42em" })));
    network.append(...this.units.flat());
    cell("network", network, 0, 3, size + 2);
    this.node.replaceChildren(...cells);
  }

  show([inputs, units, outputs, targets]) {
    fill(this.inputs, inputs);
    fill(this.outputs, outputs);
    fill(this.targets, targets);
    for (const [depth, layer] of this.units.entries())
      for (const [index, unit] of layer.entries())
        unit.style.fill = mix(this.look.colours.imagined, units[depth][index], this.look.paper);
  }
}
