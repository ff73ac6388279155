// What "?" opens: this view's notes and keys.

import { definitions, element } from "./dom.js";
import { keyLabel } from "./keys.js";

const PLAYER_KEYS = [
  [["space"], "Play or pause"],
  [["left", "right", "pageup", "pagedown"], "Step"],
  [["home", "end"], "First or last step"],
  [["j"], "Where they diverge"],
  [["-", "+"], "Speed"],
];

export class Help {
  constructor() {
    this.node = element("dialog", "help");
    this.node.ariaLabel = "Help";
    this.node.onclick = (event) => event.target === this.node && this.node.close();
    // Before Safari 15.4 a dialog is an ordinary element, which the style sheet shows by this attribute.
    this.node.showModal ??= this.node.close ??= () => this.node.toggleAttribute("open");
  }

  get open() {
    return this.node.hasAttribute("open");
  }

  toggle(view, controls) {
    if (this.open) return this.node.close();
    const taken = controls.flatMap((control) => control.keys);
    const playing = PLAYER_KEYS.map(([keys, label]) => [keys.filter((key) => !taken.includes(key)), label]);
    const rows = [...(view.player ? playing : []), ...controls.map((control) => [control.keys, control.label])]
      .filter(([keys]) => keys.length)
      .map(([keys, label]) => [element("span", "", label), ...keys.map((key) => element("kbd", "", keyLabel(key)))])
      .map((cells) => element("p", "key", ...cells));
    const notes = view.notes.map((note) => element("p", "", note));
    const close = Object.assign(element("button", "", "Close"), { onclick: () => this.node.close() });
    const section = (title, ...children) => element("section", "", element("h2", "", title), ...children);
    const terms = element("dl", "terms", ...definitions(Object.entries(view.terms)));
    const reading = section("How to read this", ...notes, terms, close);
    this.node.replaceChildren(element("div", "", reading, section("Keys", ...rows)));
    this.node.showModal();
  }
}
