// Nobody reads a row in 200 ms, so a key pressed sooner was meant for the previous row.

const LEAST_MS = 200;

// Return a function that tells whether the panel accepts input yet. Each rejected input restarts
// the wait, so that both digits of a two-digit shortcut are rejected.
export function guard(panel) {
  let timer;
  function hold() {
    clearTimeout(timer);
    panel.ariaDisabled = "true";
    timer = setTimeout(() => (panel.ariaDisabled = null), LEAST_MS);
    return false;
  }
  hold();
  return () => !panel.ariaDisabled || hold();
}
