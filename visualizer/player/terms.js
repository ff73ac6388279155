// Glossary terms in running text. Pointing at one, or a click, shows its entry. Help lists them for the keyboard.

import { element } from "./dom.js";

export class Terms {
  constructor() {
    this.entries = {};
    this.node = Object.assign(element("p", "definition"), { hidden: true });
    this.node.role = "status";
  }

  load(entries) {
    this.entries = entries;
    this.node.hidden = true;
    const longestFirst = Object.keys(entries).sort((a, b) => b.length - a.length);
    this.pattern = longestFirst.length ? new RegExp(`\\b((?:${longestFirst.join("|")})s?)\\b`, "i") : null;
  }

  // Like `showText` and `setText`. The text still only goes in as text.
  show(node, text) {
    node.hidden = !text;
    this.set(node, text);
  }

  set(node, text) {
    if (node.textContent !== text || node.pattern !== String(this.pattern)) node.replaceChildren(...this.marked(text));
    node.pattern = String(this.pattern);
  }

  marked(text) {
    return (this.pattern ? text.split(this.pattern) : [text]).map((piece, index) => {
      if (index % 2 === 0) return piece;
      const term = Object.keys(this.entries).find((name) => new RegExp(`^${name}s?$`, "i").test(piece));
      const node = Object.assign(element("span", "term", piece), { title: `${term}: ${this.entries[term]}` });
      node.dataset.term = term;
      return node;
    });
  }

  // A press on a term opens its entry, and any other closes it.
  press(target) {
    const { term } = target.dataset;
    this.node.hidden = !term;
    if (term) this.node.replaceChildren(element("b", "", `${term}: `), this.entries[term]);
  }
}
