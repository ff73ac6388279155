// What "?" opens: this view's notes and keys.

import { element } from "./dom.js";
import { keyLabel } from "./keys.js";

const PLAYER_KEYS = [
  [["space"], "Play or pause"],
  [["left", "right", "pageup", "pagedown"], "Step"],
  [["home", "end"], "First or last step"],
  [["j"], "Where they part"],
  [["-", "+"], "Speed"],
];

export class Help {
  constructor() {
    this.node = element("dialog", "help");
    this.node.ariaLabel = "Help";
    this.node.onclick = (event) => event.target === this.node && this.node.close();
  }

  toggle(view, controls) {
    if (this.node.open) return this.node.close();
    const taken = controls.flatMap((control) => control.keys);
    const playing = view.player
      ? PLAYER_KEYS.map(([keys, label]) => [keys.filter((key) => !taken.includes(key)), label])
      : [];
    const rows = [...playing, ...controls.map((control) => [control.keys, control.label])].filter(
      ([keys]) => keys.length,
    );
    const close = Object.assign(element("button", "", "Close"), { onclick: () => this.node.close() });
    this.node.replaceChildren(
      element(
        "div",
        "",
        element(
          "section",
          "",
          element("h2", "", "How to read this"),
          ...view.notes.map((note) => element("p", "", note)),
          close,
        ),
        element(
          "section",
          "",
          element("h2", "", "Keys"),
          ...rows.map(([keys, label]) =>
            element("p", "key", element("span", "", label), ...keys.map((key) => element("kbd", "", keyLabel(key)))),
          ),
        ),
      ),
    );
    this.node.showModal();
  }
}
