// Building elements. A string given here is always text, never markup.

import { wordsNode } from "#web/language.js";

/** @import { Words } from "#web/language.js" */

/** @typedef {Node | Words | string | number | false | null | undefined | ContentList} Content */
/** @typedef {{[index: number]: Content, length: number}} ContentList an array, of any depth */

/**
 * @param {Content} content
 * @returns {(Node | string)[]}
 */
function nodesOf(content) {
  if (content === null || content === undefined || content === false) return [];
  if (typeof content !== "object") return [String(content)];
  if (content instanceof Node) return [content];
  return "en" in content ? [wordsNode(content)] : Array.from(content).flatMap(nodesOf);
}

/**
 * Replaces what `parent` holds.
 * @template {Element} Parent
 * @param {Parent} parent
 * @param {Content[]} content
 */
export function fill(parent, ...content) {
  parent.replaceChildren();
  for (const node of nodesOf(content)) parent.append(node);
  return parent;
}

/**
 * `el("p", { className: "muted" }, tr("Step", "迭代"), " ", 13)`
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<Omit<HTMLElementTagNameMap[Tag], "innerHTML" | "outerHTML">>} properties
 * @param {Content[]} content
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function el(tag, properties, ...content) {
  return fill(Object.assign(document.createElement(tag), properties), content);
}
