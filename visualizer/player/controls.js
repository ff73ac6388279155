// Buttons, tabs, menus and sliders. Each is made once and then updated, so it keeps focus and drags.

import { arrange, element, setText } from "./dom.js";
import { keyLabel } from "./keys.js";

function hintFor(control, hint = control.hint) {
  return [hint, control.keys.length ? `Key: ${control.keys.map(keyLabel).join(" or ")}` : ""].filter(Boolean).join(" ");
}

function paintRange(input, control, settled) {
  [input.min, input.max, input.step] = control.span;
  input.title = hintFor(control);
  input.ariaLabel = control.label;
  input.ariaValueText = control.text;
  if (settled) input.value = control.value; // an answer to an earlier position must not pull the thumb back
}

const CONTROL_KINDS = {
  button(id, send) {
    const node = element("button");
    node.onclick = () => send(id, null);
    return [
      node,
      (control) => {
        if (control.html) node.innerHTML = `<span>${control.html}</span>`;
        else setText(node, control.label);
        node.title = hintFor(control);
        node.disabled = control.disabled;
        node.ariaPressed = control.value;
      },
    ];
  },

  tabs(id, send) {
    const node = element(id === "page" ? "nav" : "div", "tabs");
    if (id !== "page") node.role = "group";
    return [
      node,
      (control) => {
        node.ariaLabel = control.label;
        arrange(
          node,
          control.options.map(([value, label, hint], index) => {
            const tab = node.children[index] ?? element("button");
            setText(tab, label);
            tab.title = hintFor(control, hint);
            tab.ariaPressed = value === control.value;
            tab.onclick = () => send(id, value);
            return tab;
          }),
        );
      },
    ];
  },

  menu(id, send) {
    const [caption, select] = [element("span", "caption"), element("select")];
    select.onchange = () => send(id, select.value);
    return [
      element("label", "choice", caption, select),
      (control) => {
        setText(caption, control.label);
        select.title = hintFor(control);
        select.ariaLabel = control.label;
        const listed = JSON.stringify(control.options);
        if (select.dataset.listed !== listed)
          select.replaceChildren(...control.options.map(([value, label]) => new Option(label, value)));
        select.dataset.listed = listed;
        select.value = control.value;
      },
    ];
  },

  strip(id, send) {
    const [words, reading, input] = [element("span", "caption"), element("span", "reading"), element("input")];
    const [warmUp, rounds] = [element("span", "warm-up"), element("div", "rounds")];
    input.type = "range";
    input.oninput = () => send(id, input.valueAsNumber, true);
    return [
      element("div", "strip", words, reading, element("div", "track", warmUp, input, rounds)),
      (control, settled) => {
        const [episodes, k, planned, warmUpText, planningText] = control.schedule;
        const along = (episode) => `${100 * Math.min(episode / Math.max(episodes, 1), 1)}%`;
        words.replaceChildren(element("span", "real", warmUpText), element("span", "imagined", planningText));
        setText(reading, control.text);
        warmUp.style.width = along(k);
        rounds.dataset.crowded = planned.length > episodes / 4;
        const ticks = planned.map((episode, index) => {
          const tick = rounds.children[index] ?? Object.assign(element("button"), { tabIndex: -1 });
          tick.style.left = along(episode);
          tick.title = tick.ariaLabel = `Planning after episode ${episode}`;
          tick.onclick = () => send(id, episode);
          return tick;
        });
        if (ticks.length !== rounds.children.length) rounds.replaceChildren(...ticks);
        paintRange(input, control, settled);
      },
    ];
  },
  slider(id, send) {
    const [caption, reading, input] = [element("span", "caption"), element("span", "reading"), element("input")];
    input.type = "range";
    input.oninput = () => send(id, input.valueAsNumber, true);
    return [
      element("label", "slider", caption, reading, input),
      (control, settled) => {
        setText(caption, control.label);
        setText(reading, control.text);
        paintRange(input, control, settled);
      },
    ];
  },
};

export class ControlRow {
  constructor(className, send) {
    this.node = element("div", className);
    this.send = send;
    this.made = new Map();
  }

  paint(controls, settled) {
    const shown = controls.filter((control) => control.kind !== "hidden" && control.weight !== "spare");
    this.node.hidden = !shown.length;
    arrange(
      this.node,
      shown.map((control) => {
        const key = `${control.kind} ${control.id}`;
        if (!this.made.has(key)) this.made.set(key, CONTROL_KINDS[control.kind](control.id, this.send));
        const [node, update] = this.made.get(key);
        Object.assign(node.dataset, { control: control.id, weight: control.weight });
        update(control, settled);
        return node;
      }),
    );
  }
}
