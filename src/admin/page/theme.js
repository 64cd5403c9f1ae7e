const themeItem = "sluice.theme";
const themes = ["auto", "light", "dark"];

/**
 * Makes the button go through the themes.
 * @param {HTMLElement} button
 * @param {() => void} onChange also called when the system's theme changes
 */
export function offerThemes(button, onChange) {
  const apply = (/** @type {string} */ theme) => {
    document.documentElement.dataset.theme = theme;
    button.textContent = `Theme: ${theme}`;
  };
  apply(localStorage.getItem(themeItem) ?? "auto");
  button.onclick = () => {
    const next = themes[(themes.indexOf(document.documentElement.dataset.theme ?? "") + 1) % themes.length];
    localStorage.setItem(themeItem, next);
    apply(next);
    onChange();
  };
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", onChange);
}
