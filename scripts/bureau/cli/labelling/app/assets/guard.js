// Nobody reads a row in a fifth of a second. A key that comes so soon was meant for the one before.

const LEAST_MS = 200;

// Returns a test of whether the panel is ready. Each refusal starts the wait again, so that the
// second digit of a key is refused with its first.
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
