// The keyboard. Keys have the names that the terminal app gives them.

const KEY_NAMES = { " ": "space", ArrowLeft: "left", ArrowRight: "right", ArrowUp: "up", ArrowDown: "down" };
const KEY_LABELS = { left: "←", right: "→", up: "↑", down: "↓", pageup: "PageUp", pagedown: "PageDown" };

export function keyLabel(name) {
  return KEY_LABELS[name] ?? name[0].toUpperCase() + name.slice(1);
}

// The key's name, or null if the press belongs to whatever has the focus.
export function keyName(event) {
  const target = event.composedPath()[0];
  const name = KEY_NAMES[event.key] ?? event.key.toLowerCase();
  if (event.ctrlKey || event.metaKey || event.altKey) return null;
  if (target.closest?.("select, textarea, input:not([type=range]), [role=menu], [role=dialog]")) return null;
  if (
    target.type === "range" &&
    !target.dataset.scrubber &&
    ["left", "right", "up", "down", "home", "end"].includes(name)
  )
    return null;
  if (target.tagName === "BUTTON" && name === "space") return null;
  return name;
}

// What to send when one of a control's keys is pressed.
export function valueForKey(control, name) {
  if (control.kind === "slider") return control.value + (name === control.keys[0] ? -1 : 1) * control.span[2];
  const values = control.options.map(([value]) => value);
  return values.length
    ? values.at((values.indexOf(control.value) + (name === "pageup" ? -1 : 1)) % values.length)
    : null;
}
