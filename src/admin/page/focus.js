// Keeps the keyboard's place while content is replaced.

/** @param {Element} parent */
const stopsIn = (parent) =>
  /** @type {HTMLElement[]} */ ([...parent.querySelectorAll("a, button, input, select, summary")]);

/** @param {Element} stop */
const identityOf = (stop) =>
  `${stop.tagName} ${stop.ariaLabel ?? stop.textContent} ${stop.getAttribute("href")}`;

/**
 * Returns a function that puts the focus back: on the same control, or else on what took its place.
 * @param {HTMLElement} parent
 */
export function markFocus(parent) {
  const focused = document.activeElement;
  const position = stopsIn(parent).findIndex((stop) => stop === focused);
  if (!focused || position < 0) return () => {};
  const alike = () => stopsIn(parent).filter((stop) => identityOf(stop) === identityOf(focused));
  const rank = alike().findIndex((stop) => stop === focused);
  return () => {
    const stops = stopsIn(parent);
    const successor =
      alike().find((stop) => stop === focused) ?? alike()[rank] ?? stops[position] ?? stops.at(-1);
    successor?.focus({ preventScroll: true });
  };
}

/**
 * @param {Element} element
 * @param {Element} root
 * @returns {Element[]} from the element up, without the root
 */
const pathTo = (element, root) =>
  element === root || !element.parentElement ? [] : [element, ...pathTo(element.parentElement, root)];

/**
 * A filter's field loses its caret and any half-typed date if it leaves the page. So while one has the focus,
 * the new content is put around it. Returns false, having done nothing, if the new content has no such field.
 * @param {HTMLElement} parent
 * @param {HTMLElement} fresh holds the new content
 */
export function replaceAroundField(parent, fresh) {
  const field = document.activeElement;
  if (!(field instanceof HTMLInputElement) || field.dataset.setting === undefined) return false;
  const twin = stopsIn(fresh).find((stop) => identityOf(stop) === identityOf(field));
  if (!twin || twin.dataset.setting !== field.dataset.setting || !parent.contains(field)) return false;
  const [kept, given] = [pathTo(field, parent), pathTo(twin, fresh)];
  if (kept.length !== given.length) return false;
  kept.forEach((element, level) => {
    for (const sibling of [...(element.parentNode?.childNodes ?? [])])
      if (sibling !== element) sibling.remove();
    const siblings = [...(given[level].parentNode?.childNodes ?? [])];
    const position = siblings.indexOf(given[level]);
    element.before(...siblings.slice(0, position));
    element.after(...siblings.slice(position + 1));
  });
  return true;
}
