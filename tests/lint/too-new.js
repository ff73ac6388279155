// Safari 15 can run none of this. The lint fails if one of these exemptions stops being needed.

import { element } from "../../visualizer/player/dom.js";

const pen = element("canvas").getContext("2d");
pen.reset(); // eslint-disable-line tscompat/tscompat
pen.roundRect(0, 0, 9, 9, 2); // eslint-disable-line tscompat/tscompat
new DecompressionStream("gzip"); // eslint-disable-line tscompat/tscompat
/(?<= )#/.test(""); // eslint-disable-line es-x/no-regexp-lookbehind-assertions
// eslint-disable-next-line es-x/no-array-prototype-findlast-findlastindex
export const last = (untyped) => untyped.findLastIndex(Boolean);
