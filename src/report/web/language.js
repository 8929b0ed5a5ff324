// English and Chinese. Text on the page follows the switch without being drawn again.

/** @typedef {"en" | "cn"} Language */
/** @typedef {{en: string, cn: string}} Words */

/** @type {WeakMap<Node, Words>} */
const wordsOfNode = new WeakMap();
/** @type {(() => void)[]} */
const listeners = [];

/** @returns {Language} */
export function language() {
  return document.documentElement.lang === "en" ? "en" : "cn";
}

/** @type {(en: string, cn: string) => Words} */
export const tr = (en, cn) => ({ en, cn });

/**
 * The text in the language now shown.
 * @param {Words | string} words
 */
export function spoken(words) {
  return typeof words === "string" ? words : words[language()];
}

/**
 * A text node that follows the switch while it is in the document.
 * @param {Words} words
 */
export function wordsNode(words) {
  const node = document.createTextNode(spoken(words));
  wordsOfNode.set(node, words);
  return node;
}

/** @type {(element: Element, words: Words) => void} */
function applyName(element, words) {
  element.ariaLabel = spoken(words);
  if (element instanceof HTMLInputElement) element.placeholder = spoken(words);
}

/**
 * Gives `element` a name for screen readers, which follows the switch too.
 * @template {Element} Named
 * @param {Named} element
 * @param {Words} words
 */
export function named(element, words) {
  wordsOfNode.set(element, words);
  applyName(element, words);
  return element;
}

/**
 * For what is not a text node, such as a chart.
 * @param {() => void} listener
 */
export function onLanguageChange(listener) {
  listeners.push(listener);
}

/** @param {Language} chosen */
export function setLanguage(chosen) {
  document.documentElement.lang = chosen === "en" ? "en" : "zh-CN";
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT | NodeFilter.SHOW_ELEMENT);
  while (walker.nextNode()) {
    const node = walker.currentNode;
    const words = wordsOfNode.get(node);
    if (words && node instanceof Element) applyName(node, words);
    else if (words) node.nodeValue = spoken(words);
  }
  for (const listener of listeners) listener();
}
