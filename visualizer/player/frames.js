// Small frames, which arrive as one sheet. The last sheet stays until the next has loaded, so nothing flickers.

import { element, setText } from "./dom.js";

export class FramePicture {
  constructor(redraw) {
    this.redraw = redraw;
  }

  load(frames) {
    if (frames?.address === this.wanted?.address) return;
    this.wanted = frames;
    if (!frames) {
      this.loaded = null;
      return;
    }
    const sheet = Object.assign(new Image(), { src: frames.address });
    sheet.onload = () => {
      if (this.wanted !== frames) return;
      this.loaded = { ...frames, sheet };
      this.redraw();
    };
  }

  /** @param {CanvasRenderingContext2D} pen */
  draw(pen, step, [width, height]) {
    if (!this.loaded) return;
    const { sheet, count, across, side } = this.loaded;
    const index = Math.min(step, count - 1);
    const size = Math.floor(Math.min(width, height));
    const source = [(index % across) * side, Math.floor(index / across) * side, side, side];
    pen.imageSmoothingEnabled = false;
    pen.drawImage(sheet, ...source, Math.round((width - size) / 2), Math.round((height - size) / 2), size, size);
  }
}

// The diagram's box for a run of frames: a frame goes through the encoder, the world model and the decoder.
export class StagesBox {
  constructor() {
    this.ends = [0, 1].map(() => {
      const canvas = Object.assign(element("canvas"), { width: 32, height: 32 });
      return { canvas, picture: new FramePicture(() => this.show(this.step)), label: element("p") };
    });
    this.numbers = [element("div", "latents"), element("div", "latents predicted")];
    const names = { encoder: "encoder", model: "world model", decoder: "decoder" };
    this.networks = Object.entries(names).map(([name, words]) =>
      element("div", `network-shape ${name}-shape`, element("span", "", words)),
    );
    const [encoder, model, decoder] = this.networks;
    const [given, decoded] = this.ends.map(({ canvas, label }) => element("div", "end", canvas, label));
    this.node = element("div", "stages", given, encoder, this.numbers[0], model, this.numbers[1], decoder, decoded);
  }

  load(stages) {
    this.stages = stages;
    this.node.hidden = !stages;
    if (!stages) return;
    const [given, decoded] = this.ends;
    given.picture.load(stages.given);
    decoded.picture.load(stages.decoded);
    setText(given.label, stages.given ? "real frame" : "no frame");
    setText(decoded.label, stages.label);
    for (const [index, name] of ["encoder", "model", "decoder"].entries())
      this.networks[index].classList.toggle("lit", stages.lit.includes(name));
  }

  show(step) {
    this.step = step;
    if (!this.stages) return;
    for (const { canvas, picture } of this.ends) {
      const pen = canvas.getContext("2d");
      pen.clearRect(0, 0, canvas.width, canvas.height);
      picture.draw(pen, step, [canvas.width, canvas.height]);
    }
    for (const [index, rows] of [this.stages.latents, this.stages.predicted].entries())
      this.numbers[index].replaceChildren(...rows[Math.min(step, rows.length - 1)].map((n) => element("b", "", n)));
  }
}
