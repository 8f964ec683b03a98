// Nobody reads a row in a fifth of a second. A key that comes so soon was meant for the one before.

const LEAST_MS = 200;

export function guard(panel) {
  panel.ariaDisabled = "true";
  setTimeout(() => (panel.ariaDisabled = null), LEAST_MS);
  return () => !panel.ariaDisabled;
}
