// Charts. Vega draws each once; the cursor is a line laid over it, so playback redraws no chart.

import { arrange, element, setText } from "./dom.js";

const MOST_SPARE_CHARTS = 30;
const PLAIN_CHART = { renderer: "canvas", actions: false, tooltip: false, hover: false, defaultStyle: false };
const spareCharts = []; // compiling is the slow part, so a chart that leaves the page is kept for its next turn

function chartConfig({ ink, muted, rule, em, font }) {
  const sizes = { labelFontSize: 0.8 * em, titleFontSize: 0.8 * em };
  const text = { ...sizes, labelColor: muted, titleColor: ink, titleFontWeight: 400 };
  return {
    font,
    background: null,
    view: { stroke: null },
    axis: { ...text, gridColor: rule, domainColor: rule, ticks: false, labelPadding: 0.35 * em, labelOverlap: true },
    axisX: { grid: false, titleY: 1.45 * em },
    axisY: { domain: false, titleX: -2.7 * em, titleAlign: "center", titleAngle: -90, titleY: { expr: "height / 2" } },
    legend: text,
  };
}

class Chart {
  constructor(key, plot, look, onClick, terms) {
    Object.assign(this, { key, terms, em: look.em, meaning: element("span", "meaning") });
    [this.title, this.legend, this.cursor] = [element("h3"), element("span", "legend"), element("div", "cursor")];
    const host = element("div", "host");
    [this.hint, this.other] = [element("span", "hint"), element("button", "other")];
    this.area = element("div", "area", host, this.cursor, this.hint);
    const caption = element("figcaption", "", this.title, this.legend, this.other, this.meaning);
    this.node = element("figure", "plot", caption, this.area);
    const [left, right] = plot.margins.map((margin) => (margin * look.em) / 15);
    this.padding = { left, right, top: 0.5 * look.em, bottom: 2.4 * look.em };
    this.hint.style.right = `${right}px`;
    this.cursor.style.cssText = `top: ${this.padding.top}px; bottom: ${this.padding.bottom}px`;

    // Lines and dots grow with the type, so that they carry to the back row.
    const grown = Math.max(look.em / 15, 1) ** 1.3;
    const layer = plot.specification.layer.map(({ mark, ...rest }) => ({
      ...rest,
      mark: {
        ...mark,
        ...(mark.strokeDash && { strokeDash: mark.strokeDash.map((length) => length * grown) }),
        ...(mark.size ? { size: mark.size * grown ** 2 } : { strokeWidth: (mark.strokeWidth ?? 1) * grown }),
      },
    }));
    const frame = { width: 100, height: 100, autosize: "none", padding: this.padding };
    const options = { ...PLAIN_CHART, mode: "vega-lite", config: chartConfig(look) };
    window.vegaEmbed(host, { ...plot.specification, layer, ...frame }, options).then(({ view }) => {
      this.view = view;
      this.draw();
    });
    this.watcher = new ResizeObserver(() => this.area.isConnected && this.draw());
    this.watcher.observe(this.area);
    this.area.onclick = (event) => {
      if (!this.view) return;
      const box = this.area.getBoundingClientRect();
      const x = this.view.scale("x").invert(event.clientX - box.left - left);
      onClick(this.plot, [x, this.view.scale("y").invert(event.clientY - box.top - this.padding.top)]);
    };
  }

  load(plot) {
    this.plot = plot;
    this.terms.show(this.title, plot.title);
    this.terms.show(this.meaning, plot.meaning);
    this.node.ariaLabel = plot.title;
    this.area.classList.toggle("clickable", Boolean(plot.hint));
    setText(this.hint, plot.hint);
    const entry = ([name, mark, role]) =>
      element("span", "", Object.assign(element("i", mark), { style: `color: var(--${role})` }), name);
    this.legend.replaceChildren(...plot.legend.map(entry));
    this.wanted = JSON.stringify([plot.signals, plot.datasets]);
  }

  draw() {
    const { view, plot, padding } = this;
    if (!view) return;
    // The hint sits beside the axis's title if there is room, and otherwise in the caption.
    const needed = (0.4 * plot.signals.xTitle.length + 0.7 * plot.hint.length + 1) * this.em;
    const width = this.area.clientWidth - padding.left - padding.right;
    const home = width < needed ? this.legend.parentElement : this.area;
    if (this.hint.parentElement !== home) home.append(this.hint);
    const size = [width, this.area.clientHeight - padding.top - padding.bottom];
    const resized = String(size) !== String(this.size);
    if (this.wanted !== this.drawn) {
      for (const [name, value] of Object.entries(plot.signals)) view.signal(name, value);
      for (const [name, rows] of Object.entries(plot.datasets)) view.data(name, rows);
    } else if (!resized) return this.point(this.step);
    if (resized) view.width(Math.max(size[0], 10)).height(Math.max(size[1], 10));
    [this.size, this.drawn] = [size, this.wanted];
    view.runAsync();
    this.node.dataset.drawn = true;
    this.point(this.step);
  }

  point(step) {
    this.step = step;
    const at = this.plot.cursor === "step" ? step : this.plot.cursor;
    const [low, high] = this.plot.signals.xRange;
    this.cursor.hidden = at == null || !this.size;
    if (this.size)
      this.cursor.style.transform = `translateX(${this.padding.left + ((at - low) / (high - low)) * this.size[0]}px)`;
  }

  discard() {
    this.watcher.disconnect();
    this.view?.finalize();
  }
}

export class Plots {
  constructor(className, onClick, terms) {
    Object.assign(this, { node: element("div", className), onClick, terms, charts: [], className });
    this.node.dataset.front = 0;
  }

  // The room is taken at once, and the charts fill it when Vega has arrived.
  load(plots, look) {
    this.node.hidden = !plots.length;
    this.node.dataset.count = plots.length > 4 ? "many" : plots.length;
    spareCharts.push(...this.charts.reverse());
    this.charts = plots
      .filter((plot) => plot.specification && window.vegaEmbed)
      .map((plot) => {
        const key = [this.className, plot.form, look.ink, look.em].join();
        const spare = spareCharts.map((chart) => chart.key).lastIndexOf(key);
        const chart =
          spare < 0 ? new Chart(key, plot, look, this.onClick, this.terms) : spareCharts.splice(spare, 1)[0];
        chart.load(plot);
        return chart;
      });
    arrange(this.node, this.charts);
    // Where there is room for only one of two, each has a button that brings the other to the front.
    for (const [index, chart] of this.charts.entries()) {
      setText(chart.other, plots.length === 2 ? `${plots[1 - index].title} ›` : "");
      chart.other.onclick = () => {
        this.node.dataset.front = 1 - index;
      };
    }
    while (spareCharts.length > MOST_SPARE_CHARTS) spareCharts.shift().discard();
  }

  draw() {
    for (const chart of this.charts) chart.draw();
  }

  point(step, frames) {
    if (frames?.[step] && this.charts.length && this.charts[0].plot !== frames[step]) {
      this.charts[0].load(frames[step]);
      this.charts[0].draw();
    }
    for (const chart of this.charts) chart.point(step);
  }
}
