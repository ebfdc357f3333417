// Where the reader was, kept for as long as the tab lives, and the way back there.

// For when the browser's storage is off or full. It lasts until a reload.
const keptInMemory = new Map();

export function keepForTab(key, value) {
  keptInMemory.set(key, value);
  try {
    sessionStorage.setItem(`lorewell:${key}`, JSON.stringify(value));
  } catch {}
}

export function keptForTab(key) {
  try {
    return keptInMemory.get(key) ?? JSON.parse(sessionStorage[`lorewell:${key}`]);
  } catch {
    return undefined;
  }
}

export function forgetTab() {
  try {
    sessionStorage.clear();
  } catch {}
}

/** The folds in a view, each named by its summary and by how many before it have the same. */
function namedFolds(main) {
  const counts = new Map();
  return [...main.querySelectorAll("details")].map((fold) => {
    const summary = fold.firstElementChild?.textContent.slice(0, 200);
    counts.set(summary, (counts.get(summary) ?? 0) + 1);
    return [`${counts.get(summary)} ${summary}`, fold];
  });
}

/** How far the view is scrolled, which means little without knowing which folds are open. */
export function placeIn(main) {
  const folds = namedFolds(main).map(([name, fold]) => [name, fold.open]);
  return { top: scrollY, folds: Object.fromEntries(folds) };
}

/**
 * Go to a place, and stay there while images, diffs and lists arrive, until the reader takes over.
 * Returns a signal that aborts then.
 */
export function holdPlace(main, { top, folds = {} }, leaving) {
  const holding = new AbortController();
  const [{ signal }, release] = [holding, () => holding.abort()];
  const height = () => document.documentElement.scrollHeight;
  const restored = new WeakSet();
  let reached;
  function settle() {
    if (signal.aborted) return;
    for (const [name, fold] of namedFolds(main)) {
      if (name in folds && !restored.has(fold)) fold.open = folds[name];
      restored.add(fold);
    }
    scrollTo(0, top);
    reached = { top: scrollY, height: height() };
  }
  // In the next frame, since opening a fold is one more change of size.
  const sizes = new ResizeObserver(() => requestAnimationFrame(settleIfResized));
  const settleIfResized = () => height() !== reached.height && settle();
  const arrivals = new MutationObserver(settle);
  sizes.observe(main);
  arrivals.observe(main, { childList: true, subtree: true });
  signal.addEventListener("abort", () => (sizes.disconnect(), arrivals.disconnect()));
  leaving.addEventListener("abort", release);
  for (const name of ["wheel", "pointerdown", "click", "input"])
    addEventListener(name, release, { signal, capture: true, passive: true });
  // The browser scrolls too, when the view's height changes.
  const isByReader = () => scrollY !== reached.top && height() === reached.height;
  addEventListener("scroll", () => isByReader() && release(), { signal });
  settle();
  return signal;
}
