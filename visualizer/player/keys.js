// The keyboard. Keys have the names that the terminal app gives them.

const KEY_NAMES = { " ": "space", ArrowLeft: "left", ArrowRight: "right", ArrowUp: "up", ArrowDown: "down" };
const KEY_LABELS = { left: "←", right: "→", up: "↑", down: "↓", pageup: "PageUp", pagedown: "PageDown" };
const BACKWARD = ["pageup", "left", "up"];
const POSITIONS = { BracketLeft: "[", BracketRight: "]" };
// The keys that a control needs for itself, once someone has tabbed to it.
const OWN_KEYS = {
  BUTTON: ["space", "enter"],
  SELECT: ["space", "enter", "up", "down"],
  INPUT: ["left", "right", "up", "down", "home", "end"],
};

export function keyLabel(name) {
  return KEY_LABELS[name] ?? name[0].toUpperCase() + name.slice(1);
}

// The key's name, or null if the press belongs to whatever has the focus.
export function keyName(event, tabbed) {
  const target = event.composedPath()[0];
  let name = KEY_NAMES[event.key] ?? event.key.toLowerCase();
  // On a layout without Latin letters, a key is known by where it is.
  if (name.length === 1 && name > "\u024f") name = POSITIONS[event.code] ?? event.code.replace("Key", "").toLowerCase();
  if (event.ctrlKey || event.metaKey || event.altKey) return null;
  if (target.closest?.("textarea, input:not([type=range]), option, [role=menu], [role=dialog]")) return null;
  if (tabbed && !target.dataset?.scrubber && OWN_KEYS[target.tagName]?.includes(name)) return null;
  return name;
}

// What to send when one of a control's keys is pressed.
export function valueForKey(control, name) {
  if (["slider", "strip"].includes(control.kind))
    return control.value + (name === control.keys[0] ? -1 : 1) * control.span[2];
  const values = control.options.map(([value]) => value);
  return values.length
    ? values.at((values.indexOf(control.value) + (BACKWARD.includes(name) ? -1 : 1)) % values.length)
    : null;
}
