// The colours and type of the page around the stage, for canvases and charts, which CSS cannot reach.

const channels = (colour) =>
  (colour.startsWith("#") ? colour.match(/\w\w/g).map((pair) => `0x${pair}`) : colour.match(/[\d.]+/g)).slice(0, 3);

// CSS's own color-mix() needs Safari 16.2.
export function mix(colour, share, other) {
  const [these, those] = [channels(colour), channels(other)];
  return `rgb(${these.map((level, index) => Math.round(share * level + (1 - share) * those[index]))})`;
}

// It also gives the style sheets each colour three ways: whole, as channels to thin, and mixed with ink for text.
export function readLook(stage, colours, home) {
  const style = getComputedStyle(stage);
  const [ink, paper] = [style.color, style.backgroundColor];
  const set = (name, value) => stage.style.setProperty(`--${name}`, value);
  for (const [role, colour] of Object.entries(colours)) {
    set(role, colour);
    set(`${role}-rgb`, channels(colour).map(Number).join(" "));
    set(`${role}-text`, mix(colour, role === "danger" ? 0.55 : 0.62, ink));
  }
  set("ink-rgb", channels(ink).join(" "));
  if (home === "embedded") set("surface", mix(ink, 0.05, paper));
  if (home !== "page") stage.style.colorScheme = channels(ink)[0] > 128 ? "dark" : "light";
  const faded = (share) => `rgba(${channels(ink)}, ${share})`;
  const [surface, em, font] = [style.outlineColor, Number.parseFloat(style.fontSize), style.fontFamily];
  return { colours, ink, paper, surface, em, font, muted: faded(0.72), rule: faded(0.13) };
}
