// Holds the CSS to what Safari 15 has.

// Without these, Safari 15 draws its own focus ring and sliders, and no shade behind the help.
const HARMLESS = [
  "selectors.focus-visible",
  "selectors.backdrop",
  "selectors.-webkit-slider-thumb",
  "selectors.-moz-range-thumb",
  "properties.outline",
  "properties.accent-color",
];

export default {
  plugins: ["stylelint-browser-compat"],
  reportNeedlessDisables: true,
  rules: {
    "plugin/browser-compat": [true, { browserslist: ["safari 15", "ios_saf 15"], allow: { features: HARMLESS } }],
    // The plugin does not know these.
    "function-disallowed-list": ["light-dark"],
    "unit-disallowed-list": ["cqw", "cqh", "cqi", "cqb", "cqmin", "cqmax", "lh", "rlh"],
    "declaration-property-value-disallowed-list": { "overflow-wrap": ["anywhere"] },
    "max-nesting-depth": 0,
  },
};
