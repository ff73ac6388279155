// Reads the text that Python has packed: deflated (RFC 1951), and then written in base 64.

const CODE_LENGTH_ORDER = [16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15];
const FIXED_LENGTHS = Array(288).fill(8).fill(9, 144, 256).fill(7, 256, 280);

// A table from each Huffman code, with a 1 written before it, to its symbol.
function huffmanTable(lengths) {
  const table = new Map();
  for (let length = 1, code = 2; length < 16; length++, code *= 2)
    for (const [symbol, its] of lengths.entries()) if (its === length) table.set(code++, symbol);
  return table;
}

// The browser's own DecompressionStream needs Safari 16.4.
export function unpack(packed) {
  const [bytes, out] = [atob(packed), []];
  let at = 0; // in bits
  const bit = () => (bytes.charCodeAt(at >> 3) >> (at++ & 7)) & 1;
  const bits = (count) => (count ? bit() + 2 * bits(count - 1) : 0);
  const symbol = (table) => {
    for (let code = 2 + bit(); at <= 8 * bytes.length; code = 2 * code + bit())
      if (table.has(code)) return table.get(code);
    throw new Error("The packed data is damaged.");
  };
  // Lengths and distances come in groups of codes, and each group has one extra bit more than the last.
  const ranged = (code, group) => {
    const extra = Math.floor(code / group) - 1;
    return extra < 1 ? code : ((group + (code % group)) << extra) + bits(extra);
  };
  const blockLengths = () => {
    const [literals, distances, listed, lengths] = [bits(5) + 257, bits(5) + 1, [], []];
    for (const code of CODE_LENGTH_ORDER.slice(0, bits(4) + 4)) listed[code] = bits(3);
    for (const table = huffmanTable(listed); lengths.length < literals + distances;) {
      const code = symbol(table);
      if (code < 16) lengths.push(code);
      else if (code === 16) lengths.push(...Array(3 + bits(2)).fill(lengths.at(-1)));
      else lengths.push(...Array(code === 17 ? 3 + bits(3) : 11 + bits(7)).fill(0));
    }
    return [lengths.slice(0, literals), lengths.slice(literals)];
  };
  for (let last = 0; !last;) {
    last = bit();
    const kind = bits(2);
    if (kind === 0) {
      at += -at & 7; // a block that is stored as it is starts at a whole byte
      for (let left = bits(32) & 0xffff; left; left--) out.push(bits(8));
      continue;
    }
    const [literals, distances] = (kind === 1 ? [FIXED_LENGTHS, Array(30).fill(5)] : blockLengths()).map(huffmanTable);
    for (let code = symbol(literals); code !== 256; code = symbol(literals)) {
      if (code < 256) out.push(code);
      else {
        const length = code === 285 ? 258 : 3 + ranged(code - 257, 4);
        const from = out.length - 1 - ranged(symbol(distances), 2);
        for (let index = from; index < from + length; index++) out.push(out[index]);
      }
    }
  }
  return new TextDecoder().decode(new Uint8Array(out));
}
