// Buttons, tabs, menus and sliders. Each is made once and then updated, so it keeps focus and drags.

import { arrange, element, setText } from "./dom.js";
import { keyLabel } from "./keys.js";

function hintFor(control, hint = control.hint) {
  return [hint, control.keys.length ? `Key: ${control.keys.map(keyLabel).join(" or ")}` : ""].filter(Boolean).join(" ");
}

// A slider's input, the reading beside it, and the function that updates both.
function range(id, send) {
  const [input, reading] = [Object.assign(element("input"), { type: "range" }), element("span", "reading")];
  input.oninput = () => send(id, input.valueAsNumber, true);
  const update = (control, settled) => {
    [input.min, input.max, input.step] = control.span;
    Object.assign(input, { title: hintFor(control), ariaLabel: control.label, ariaValueText: control.text });
    setText(reading, control.text);
    if (settled) input.value = control.value; // an answer to an earlier position must not pull the thumb back
  };
  return [input, reading, update];
}

// Neighbouring options that have the same heading, as [heading, options].
function grouped(options) {
  const groups = [];
  for (const option of options) {
    if (groups.at(-1)?.[0] !== option[3]) groups.push([option[3], []]);
    groups.at(-1)[1].push(option);
  }
  return groups;
}

// Each returns a node, and the function that updates it.
const CONTROL_KINDS = {
  button(id, send) {
    const node = Object.assign(element("button"), { onclick: () => send(id, null) });
    const update = (control) => {
      if (control.html) node.innerHTML = `<span>${control.html}</span>`;
      else setText(node, control.label);
      Object.assign(node, { title: hintFor(control), disabled: control.disabled, ariaPressed: control.value });
    };
    return [node, update];
  },

  tabs(id, send) {
    const node = element(id === "page" ? "nav" : "div", "tabs");
    if (id !== "page") node.role = "group";
    const update = (control) => {
      node.ariaLabel = control.label;
      const tabs = control.options.map(([value, label, hint], index) => {
        const tab = node.children[index] ?? element("button");
        setText(tab, label);
        tab.onclick = () => send(id, value);
        return Object.assign(tab, { title: hintFor(control, hint), ariaPressed: value === control.value });
      });
      arrange(node, tabs);
    };
    return [node, update];
  },

  menu(id, send) {
    const [caption, select] = [element("span", "caption"), element("select")];
    select.onchange = () => send(id, select.value);
    const update = (control) => {
      setText(caption, control.label);
      const listed = JSON.stringify(control.options);
      if (select.listed !== listed)
        select.replaceChildren(
          ...grouped(control.options).flatMap(([label, options]) => {
            const nodes = options.map(([value, text]) => new Option(text, value));
            return label ? Object.assign(element("optgroup", "", ...nodes), { label }) : nodes;
          }),
        );
      Object.assign(select, { listed, title: hintFor(control), ariaLabel: control.label, value: control.value });
    };
    return [element("label", "choice", caption, select), update];
  },

  cards(id, send) {
    const node = element("div", "cards");
    const card = ([value, label, hint, , src, note]) => {
      const picture = src ? [Object.assign(element("img"), { src, alt: "" })] : [];
      const words = [
        element("b", "", label),
        element("span", "", hint),
        element("small", "", note && `See also ${note}`),
      ];
      return Object.assign(element("button", "", ...picture, ...words), { value, onclick: () => send(id, value) });
    };
    const update = ({ options }) => {
      const listed = JSON.stringify(options);
      const chapter = ([title, lessons]) =>
        element("section", "", ...(title ? [element("h2", "", title)] : []), ...lessons.map(card));
      if (node.listed !== listed) node.replaceChildren(...grouped(options).map(chapter));
      node.listed = listed;
    };
    return [node, update];
  },

  strip(id, send) {
    const [input, reading, updateRange] = range(id, send);
    const [words, warmUp, rounds] = [element("span", "caption"), element("span", "warm-up"), element("div", "rounds")];
    const update = (control, settled) => {
      const [episodes, k, planned, warmUpText, planningText] = control.schedule;
      const along = (episode) => `${100 * Math.min(episode / Math.max(episodes, 1), 1)}%`;
      words.replaceChildren(element("span", "real", warmUpText), element("span", "imagined", planningText));
      warmUp.style.width = along(k);
      rounds.replaceChildren(...planned.map((at) => Object.assign(element("i"), { style: `left: ${along(at)}` })));
      updateRange(control, settled);
    };
    return [element("div", "strip", words, reading, element("div", "track", warmUp, rounds, input)), update];
  },

  slider(id, send) {
    const [input, reading, updateRange] = range(id, send);
    const caption = element("span", "caption");
    const update = (control, settled) => {
      setText(caption, control.label);
      updateRange(control, settled);
    };
    return [element("label", "slider", caption, reading, input), update];
  },
};

export class ControlRow {
  constructor(className, send) {
    Object.assign(this, { node: element("div", className), send, made: new Map() });
  }

  paint(controls, settled) {
    const shown = controls.filter((control) => control.kind !== "hidden" && control.weight !== "spare");
    this.node.hidden = !shown.length;
    const nodes = shown.map((control) => {
      const key = `${control.kind} ${control.id}`;
      if (!this.made.has(key)) this.made.set(key, CONTROL_KINDS[control.kind](control.id, this.send));
      const [node, update] = this.made.get(key);
      Object.assign(node.dataset, { control: control.id, weight: control.weight });
      update(control, settled);
      return node;
    });
    arrange(this.node, nodes);
  }
}
