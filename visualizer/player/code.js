// The source that a phase runs, with its lines lit.

import { element } from "./dom.js";

export function paintCode(node, listings) {
  node.hidden = !listings.length;
  const listed = JSON.stringify(listings);
  if (node.listed === listed) return;
  node.listed = listed;
  const line = ([number, text, lit]) => {
    const [, indent, code, comment] = text.match(/^( *)(|.*? |.*)((?:#|""").*)?$/);
    const source = element("code", "", code, element("i", "", comment ?? ""));
    source.style.paddingLeft = `${indent.length / 2 + 2}ch`;
    return element("div", lit ? "lit" : "", element("span", "", String(number)), source);
  };
  node.replaceChildren(...listings.flatMap(([file, lines]) => [element("h3", "", file), ...lines.map(line)]));
  node.scrollTop = 0;
}
