// The diagram of the training loop. Its boxes show their contents, and follow the player's step.

import { AgentBox, BufferBox, ModelBox } from "./boxes.js";
import { element, setText } from "./dom.js";
import { StagesBox } from "./frames.js";
import { Panel } from "./panel.js";

const GAPS = {
  top: { transitions: "right" },
  left: { actions: "up", experience: "down" },
  right: { batches: "down" },
  bottom: { tries: "right", dreams: "left" },
};

export class LoopDiagram {
  constructor(terms) {
    this.terms = terms;
    [this.real, this.imagined] = [new Panel(), new Panel()];
    this.contents = { buffer: new BufferBox(), agent: new AgentBox(), model: new ModelBox() };
    const { buffer, agent, model } = this.contents;
    this.stages = new StagesBox();
    const networks = [model, this.stages, this.imagined];
    const inside = { environment: [this.real], buffer: [buffer], agent: [agent], model: networks };
    this.boxes = Object.entries(inside).map(([name, parts]) => {
      const nodes = parts.map((part) => part.node);
      const [title, note] = [element("h3"), element("span", "note")];
      const node = element("section", `box ${name}`, element("header", "", title, note), element("div", "", ...nodes));
      node.style.gridArea = name;
      return { name, node, title, note };
    });
    this.flows = {};
    const gaps = Object.entries(GAPS).map(([side, flows]) => {
      const arrows = Object.entries(flows).map(([name, direction]) => {
        this.flows[name] = element("div", `flow ${name} ${direction}`, element("i"), element("span"));
        return this.flows[name];
      });
      return Object.assign(element("div", `gap ${side}-gap`, ...arrows), { style: `grid-area: ${side}` });
    });
    this.title = element("h2");
    const grid = element("div", "boxes", ...this.boxes.map((box) => box.node), ...gaps);
    this.node = element("div", "diagram", this.title, element("div", "frame", grid));
    // Its type is sized by its frame, so that it fits any screen whole.
    new ResizeObserver(([{ contentRect }]) =>
      grid.style.setProperty("--fit", `${Math.min(0.0185 * contentRect.width, 0.0335 * contentRect.height)}px`),
    ).observe(grid.parentElement);
  }

  paint({ diagram, loop, player }, look) {
    this.diagram = diagram;
    this.node.hidden = !diagram;
    if (!diagram) return;
    setText(this.title, diagram.title);
    for (const { name, node, title, note } of this.boxes) {
      node.classList.toggle("learning", diagram.learning.includes(name));
      node.classList.toggle("lit", diagram.busy.includes(name));
      this.terms.set(title, diagram.titles[name]);
      setText(note, diagram[name].note ?? "");
    }
    for (const [name, node] of Object.entries(this.flows)) {
      node.classList.toggle("lit", diagram.flows.includes(name));
      setText(node.lastChild, loop.flows[name]);
    }
    // A fit's player steps through updates, and its picture is only for lessons.
    const playing = (role) => !player?.captions.length && player?.panels.find((panel) => panel.role === role);
    if (playing("real")) this.real.load(player, playing("real"), look);
    else this.real.load(diagram.environment, diagram.environment.panels[0], look);
    this.stages.load(diagram.stages);
    this.contents.model.node.hidden = Boolean(diagram.stages);
    this.imagined.node.hidden = !playing("imagined") || Boolean(diagram.stages);
    if (!this.imagined.node.hidden) this.imagined.load(player, playing("imagined"), look);
    for (const [name, box] of Object.entries(this.contents)) box.load(diagram[name], look);
  }

  show(step) {
    if (!this.diagram) return;
    this.real.draw(step);
    this.stages.show(step);
    if (!this.imagined.node.hidden) this.imagined.draw(step);
    for (const [name, box] of Object.entries(this.contents)) {
      const { steps } = this.diagram[name];
      box.show(steps[Math.min(step, steps.length - 1)]);
    }
  }
}
