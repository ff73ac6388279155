// Run before a page loads, this takes from Chromium what Safari 15.0 does not have.

{
  const iterator = Object.getPrototypeOf(Object.getPrototypeOf([].keys()));
  const newer = [
    [window, "structuredClone CompressionStream DecompressionStream OffscreenCanvas BroadcastChannel Iterator"],
    [window, "HTMLDialogElement requestIdleCallback cancelIdleCallback reportError scheduler cookieStore navigation"],
    [Array, "fromAsync"],
    [Array.prototype, "at findLast findLastIndex toReversed toSorted toSpliced with"],
    [Object.getPrototypeOf(Uint8Array.prototype), "at findLast findLastIndex toReversed toSorted with"],
    [Uint8Array, "fromBase64 fromHex"],
    [String.prototype, "at isWellFormed toWellFormed"],
    [Object, "hasOwn groupBy"],
    [Map, "groupBy"],
    [Map.prototype, "getOrInsert getOrInsertComputed"],
    [Set.prototype, "union intersection difference symmetricDifference isSubsetOf isSupersetOf isDisjointFrom"],
    [iterator, "map filter take drop flatMap reduce toArray forEach some every find"],
    [Promise, "withResolvers try"],
    [RegExp, "escape"],
    [URL, "canParse parse"],
    [URLSearchParams.prototype, "size"],
    [Response, "json"],
    [AbortSignal, "timeout any"],
    [AbortSignal.prototype, "reason throwIfAborted"],
    [Crypto.prototype, "randomUUID"],
    [CanvasRenderingContext2D.prototype, "reset roundRect createConicGradient filter letterSpacing"],
    [Path2D.prototype, "roundRect"],
    [Element.prototype, "checkVisibility computedStyleMap setHTMLUnsafe moveBefore"],
    [HTMLElement.prototype, "inert popover showPopover hidePopover togglePopover attachInternals"],
    [HTMLDialogElement.prototype, "open show showModal close"],
    [HTMLFormElement.prototype, "requestSubmit"],
    [Document.prototype, "adoptedStyleSheets startViewTransition"],
    [ShadowRoot.prototype, "adoptedStyleSheets"],
    [CSSStyleSheet.prototype, "replace replaceSync"],
  ];
  for (const [owner, names] of newer) for (const name of names.split(" ")) delete owner[name];

  const build = (Native, [pattern, flags]) => {
    if (flags?.includes("v") || /\(\?<[=!]/.test(pattern)) throw new SyntaxError(`Too new: /${pattern}/${flags}`);
    return new Native(pattern, flags);
  };
  window.RegExp = new Proxy(RegExp, { construct: build, apply: (Native, _, given) => build(Native, given) });
}
