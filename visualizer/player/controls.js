// Buttons, tabs, menus and sliders. Each is made once and then updated, so it keeps focus and drags.

import { arrange, element, setText } from "./dom.js";
import { keyLabel } from "./keys.js";

function hintFor(control, hint = control.hint) {
  return [hint, control.keys.length ? `Key: ${control.keys.map(keyLabel).join(" or ")}` : ""].filter(Boolean).join(" ");
}

const CONTROL_KINDS = {
  button(id, send) {
    const node = element("button");
    node.onclick = () => send(id, null);
    return [
      node,
      (control) => {
        setText(node, control.label);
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

  slider(id, send) {
    const [caption, reading, input] = [element("span", "caption"), element("span", "reading"), element("input")];
    input.type = "range";
    input.oninput = () => send(id, input.valueAsNumber, true);
    return [
      element("label", "slider", caption, reading, input),
      (control, settled) => {
        setText(caption, control.label);
        setText(reading, control.text);
        [input.min, input.max, input.step] = control.span;
        input.title = hintFor(control);
        input.ariaLabel = control.label;
        input.ariaValueText = control.text;
        if (settled) input.value = control.value; // an answer to an earlier position must not pull the thumb back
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
    const shown = controls.filter((control) => control.kind !== "hidden");
    this.node.hidden = !shown.length;
    arrange(
      this.node,
      shown.map((control) => {
        const key = `${control.kind} ${control.id}`;
        if (!this.made.has(key)) this.made.set(key, CONTROL_KINDS[control.kind](control.id, this.send));
        const [node, update] = this.made.get(key);
        node.dataset.control = control.id;
        update(control, settled);
        return node;
      }),
    );
  }
}
