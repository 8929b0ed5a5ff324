// The view, kept in the page's address so that it can be reloaded, gone back to and sent:
// `#layout&rank=5&lang=en` is a place on the page and the choices that were made.

import { el } from "#web/dom.js";

/** @import { Content } from "#web/dom.js" */

/** @typedef {Record<string, string | number>} Changes an empty value takes its key out */

/** Marks the history's entries for which the browser knows how far the page was scrolled. */
const VISITED = "visited";

/** @type {WeakMap<Element, () => void>} */
const updates = new WeakMap();
/** @type {(() => void)[]} */
const listeners = [];

const place = () => location.hash.slice(1).split("&")[0];
const values = () => new URLSearchParams(location.hash.slice(1 + place().length));

/**
 * Empty if the address does not have it. Anyone may have typed it.
 * @param {string} key
 */
export const inAddress = (key) => values().get(key) ?? "";

/** @type {(id: string, changes: Changes) => string} */
function addressOf(id, changes) {
  const all = values();
  for (const [key, value] of Object.entries(changes)) {
    if (value === "") all.delete(key);
    else all.set(key, String(value));
  }
  return `#${id}${String(all) && "&"}${all}`;
}

function notify() {
  for (const listener of listeners) listener();
  for (const element of document.querySelectorAll("[data-follows]")) updates.get(element)?.();
}

const scrollToPlace = () => document.getElementById(place())?.scrollIntoView();

/** @param {Element} element */
const placeOf = (element) => element.closest("[id]")?.id ?? place();

/**
 * Records a choice made in `element`, as a step that Back undoes.
 * @type {(element: Element, changes: Changes) => void}
 */
export function go(element, changes) {
  history.pushState(VISITED, "", addressOf(placeOf(element), changes));
  notify();
}

/**
 * The same for a change too small for the history, such as a typed letter.
 * @type {(element: Element, changes: Changes) => void}
 */
export function amend(element, changes) {
  history.replaceState(VISITED, "", addressOf(placeOf(element), changes));
  notify();
}

/** @param {() => void} listener */
export function onAddressChange(listener) {
  listeners.push(listener);
}

/**
 * Calls `update` now, and whenever the address changes while `element` is on the page.
 * @template {HTMLElement} Follower
 * @param {Follower} element
 * @param {() => void} update
 */
export function followAddress(element, update) {
  element.dataset.follows = "";
  updates.set(element, update);
  update();
  return element;
}

/**
 * Goes to the element `id`, with `changes` made.
 * @type {(id: string, label: Content, changes?: Changes) => HTMLElement}
 */
export function linkTo(id, label, changes = {}) {
  const link = el("a", {}, label);
  link.onclick = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    history.pushState(VISITED, "", link.href);
    notify();
    scrollToPlace();
  };
  return followAddress(link, () => (link.href = addressOf(id, changes)));
}

/** Shows what the address says, from now on. */
export function obeyAddress() {
  /** @param {boolean} isNew */
  function show(isNew) {
    notify();
    if (isNew) scrollToPlace();
    history.replaceState(VISITED, "");
  }
  addEventListener("popstate", (event) => show(event.state !== VISITED));
  show(true);
}
