// Small helpers for building the page. Text only ever goes in as text.

/** @type {<Tag extends keyof HTMLElementTagNameMap>(tag: Tag, ...rest: any[]) => HTMLElementTagNameMap[Tag]} */
export function element(tag, className = "", ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

export function showText(node, text) {
  setText(node, text ?? "");
  node.hidden = !text;
}

// Put exactly these children in a node, moving none that is already in place: a move would drop focus.
// Each is a node, or something that has one.
export function arrange(parent, parts) {
  const children = parts.map((part) => part.node ?? part);
  for (const child of [...parent.children]) if (!children.includes(child)) child.remove();
  children.forEach((child, index) => {
    if (parent.children[index] !== child) parent.insertBefore(child, parent.children[index] ?? null);
  });
}

export function paintTable(table, header, rows, showHeading = setText) {
  const shape = `${header.length} ${rows.length}`;
  if (table.dataset.shape !== shape) {
    table.dataset.shape = shape;
    const row = (tag) => element("tr", "", ...header.map((_, column) => element(column ? tag : "th")));
    table.replaceChildren(element("thead", "", row("th")), element("tbody", "", ...rows.map(() => row("td"))));
  }
  [header, ...rows].forEach((cells, row) => {
    for (const [column, text] of cells.entries()) (row ? setText : showHeading)(table.rows[row].cells[column], text);
  });
}

export function definitions(pairs) {
  return pairs.map(([term, meaning]) => element("div", "", element("dt", "", term), element("dd", "", meaning)));
}

export function meter([label, share, text, role]) {
  const fill = element("span", "fill");
  fill.style.cssText = `width: ${100 * share}%; background: var(--${role})`;
  const parts = [element("span", "label", label), element("span", "bar", fill), element("span", "reading", text)];
  return element("div", "meter", ...parts);
}
