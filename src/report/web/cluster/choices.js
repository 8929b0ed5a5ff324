// What the reader has picked, the controls that pick it, and the parts of the page that follow.

import { el, fill } from "#web/dom.js";

/** @import { Content } from "#web/dom.js" */

export const chosen = {
  /** In `data.times`. */
  times: 0,
  rank: 0,
  metric: "computing",
  baseline: "none",
  arrangement: "parallel",
  outline: "",
  scope: "all",
  /** In `data.groups`. */
  group: 0,
  linkMetric: "bandwidth",
  comparison: 0,
  kernelKey: "byType",
};

/** @typedef {keyof typeof chosen} Choice */

/** @type {{choices: Choice[], update: () => void}[]} */
const followers = [];

/** @param {Partial<typeof chosen>} changes */
export function choose(changes) {
  Object.assign(chosen, changes);
  for (const { choices, update } of followers) {
    if (choices.some((choice) => choice in changes)) update();
  }
}

/**
 * An element that is built anew when one of `choices` is made.
 * @param {Choice[]} choices
 * @param {() => Content} build
 */
export function following(choices, build) {
  const box = el("div", {}, build());
  followers.push({ choices, update: () => fill(box, build()) });
  return box;
}

/**
 * @template {Choice} Key
 * @param {Key} choice
 * @param {Content} label
 * @param {[value: (typeof chosen)[Key], label: Content][]} options
 * @returns {Content} nothing if there is nothing to pick from
 */
export function picker(choice, label, options) {
  if (options.length < 2) return null;
  const select = el("select", { name: choice },
    options.map(([value, text]) => el("option", { value: String(value) }, text)));
  select.onchange = () => choose({ [choice]: options[select.selectedIndex][0] });
  const update = () => (select.value = String(chosen[choice]));
  followers.push({ choices: [choice], update });
  update();
  return el("label", {}, label, select);
}

/** @type {(...pickers: Content[]) => HTMLElement} */
export const controls = (...pickers) => el("div", { className: "controls" }, pickers);

/**
 * Goes to a section, with `changes` made.
 * @type {(section: string, label: Content, changes?: Partial<typeof chosen>) => HTMLElement}
 */
export const linkTo = (section, label, changes = {}) =>
  el("a", { href: `#${section}`, onclick: () => choose(changes) }, label);
