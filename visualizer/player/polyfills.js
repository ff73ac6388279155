// What Safari 15 lacks, and the player, Vega or Streamlit uses. The server also runs this before Streamlit's script.

{
  const provide = (owner, name, value) =>
    name in owner || Object.defineProperty(owner, name, { value, writable: true, configurable: true });
  for (const { prototype } of [Array, String])
    provide(prototype, "at", function (index) {
      return this[index < 0 ? this.length + index : index];
    });
  provide(Array.prototype, "toSorted", function (compare) {
    return [...this].sort(compare);
  });
  provide(Object.getPrototypeOf(Object.getPrototypeOf([].keys())), "toArray", function () {
    return [...this];
  });
  provide(Object, "hasOwn", (object, name) => Object.getOwnPropertyDescriptor(object, name) !== undefined);
  provide(AbortSignal, "timeout", (milliseconds) => {
    const controller = new AbortController();
    setTimeout(() => controller.abort(), milliseconds);
    return controller.signal;
  });
  // Vega and Streamlit clone only plain data.
  provide(window, "structuredClone", function clone(value) {
    if (Array.isArray(value)) return value.map(clone);
    if (value?.constructor !== Object) return value;
    return Object.fromEntries(Object.entries(value).map(([name, part]) => [name, clone(part)]));
  });
}
