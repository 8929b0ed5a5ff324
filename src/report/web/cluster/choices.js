// What the reader has picked, the controls that pick it, and the parts of the page that follow.
// A choice is made by changing the address.

import { go, inAddress, onAddressChange } from "#web/address.js";
import { el, fill } from "#web/dom.js";

/** @import { Content } from "#web/dom.js" */

export const chosen = {
  /** In `data.times`. */
  times: 0,
  rank: 0,
  metric: "computing",
  baseline: "none",
  arrangement: "parallel",
  outline: "none",
  scope: "all",
  /** In `data.groups`. */
  group: 0,
  /** Among that group's costliest. */
  operation: 0,
  linkMetric: "bandwidth",
  comparison: 0,
  kernelKey: "byType",
};

/** @typedef {keyof typeof chosen} Choice */

/** What holds where the address says nothing that is on offer. */
const defaults = { ...chosen };
/** @type {Map<Choice, Map<string, string | number>>} */
const offers = new Map();
/** @type {{choices: Choice[], update: () => void}[]} */
const followers = [];

/**
 * Before the page is built.
 * @param {Partial<typeof chosen>} choices
 */
export function openOn(choices) {
  Object.assign(defaults, choices);
  Object.assign(chosen, choices);
}

/** @type {(choice: Choice, values: (string | number)[]) => void} */
export function offer(choice, values) {
  offers.set(choice, new Map(values.map((value) => [String(value), value])));
}

onAddressChange(() => {
  /** @type {Choice[]} */
  const changed = [];
  for (const [choice, values] of offers) {
    const value = values.get(inAddress(choice)) ?? defaults[choice];
    if (value !== chosen[choice]) changed.push(choice);
    Object.assign(chosen, { [choice]: value });
  }
  for (const { choices, update } of followers) {
    if (choices.some((choice) => changed.includes(choice))) update();
  }
});

/**
 * An element that is built anew when one of `choices` changes.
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
  offer(choice, options.map(([value]) => value));
  const select = el("select", { name: choice },
    options.map(([value, text]) => el("option", { value: String(value) }, text)));
  select.onchange = () => go(select, { [choice]: select.value });
  const update = () => (select.value = String(chosen[choice]));
  followers.push({ choices: [choice], update });
  update();
  return el("label", {}, label, select);
}

/** @type {(...pickers: Content[]) => HTMLElement} */
export const controls = (...pickers) => el("div", { className: "controls" }, pickers);
