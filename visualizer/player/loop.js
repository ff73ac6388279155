// The diagram of the training loop.

import { element, meter, setText } from "./dom.js";

const BOX_CENTRES = { environment: [64, 32], memory: [256, 32], agent: [64, 168], model: [256, 168] };
// [path, where its label goes, how that is anchored]
const FLOW_ROUTES = {
  actions: ["M56 140V62", [49, 105], "end"],
  experience: ["M76 60V138", [83, 105], "start"],
  transitions: ["M124 32H194", [160, 22], "middle"],
  batches: ["M256 60V138", [263, 105], "start"],
  tries: ["M124 159H194", [160, 150], "middle"],
  dreams: ["M196 177H126", [160, 209], "middle"],
};

function svg(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

export class LoopDiagram {
  constructor() {
    [this.title, this.meters] = [element("h2"), element("div", "meters")];
    this.picture = svg("svg", { viewBox: "0 0 320 216", role: "img" });
    this.node = element("section", "diagram", this.title, this.picture, this.meters);
  }

  paint(diagram, { boxes, flows }) {
    this.node.hidden = !diagram;
    if (!diagram) return;
    setText(this.title, diagram.title);
    this.picture.ariaLabel = `The training loop, in phase ${diagram.title}`;
    const head = svg(
      "marker",
      { id: "head", viewBox: "0 0 6 6", refX: 4.5, refY: 3, markerWidth: 4.5, markerHeight: 4.5, orient: "auto" },
      svg("path", { d: "M0 0 6 3 0 6z", fill: "context-stroke" }),
    );
    const arrows = Object.entries(flows).map(([name, [, , cargo]]) => {
      const [d, [x, y], anchor] = FLOW_ROUTES[name];
      return svg(
        "g",
        { class: `flow ${name} ${diagram.flows.includes(name) ? "lit" : ""}` },
        svg("path", { d, "marker-end": "url(#head)" }),
        svg("text", { x, y, "text-anchor": anchor }, cargo),
      );
    });
    const nodes = Object.entries(boxes).map(([name, title]) => {
      const [x, y] = BOX_CENTRES[name];
      const learning = diagram.learning.includes(name);
      return svg(
        "g",
        { class: `box ${name} ${learning ? "learning" : diagram.busy.includes(name) ? "lit" : ""}` },
        svg("rect", { x: x - 58, y: y - 26, width: 116, height: 52, rx: 10 }),
        svg(
          "text",
          {
            x,
            y: y + (learning ? -3 : 5),
            ...(title.length > 12 && { textLength: 100, lengthAdjust: "spacingAndGlyphs" }),
          },
          title,
        ),
        svg("text", { x, y: y + 14, class: "note" }, learning ? "weights change" : ""),
      );
    });
    this.picture.replaceChildren(head, ...arrows, ...nodes);
    this.meters.replaceChildren(...diagram.meters.map(meter));
  }
}
