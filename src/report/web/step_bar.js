// A step as one bar, in the colours of the budget's parts.

import { COLOURS } from "#web/colours.js";
import { el } from "#web/dom.js";
import { named } from "#web/language.js";

/** @import { Words } from "#web/language.js" */

/** @typedef {{part: keyof typeof PART_COLOURS, label: Words, us: number}} Part per step, on the mean rank */

export const PART_COLOURS = {
  compute: COLOURS.blue,
  transfer: COLOURS.green,
  bubble: COLOURS.purple,
  wait: COLOURS.orange,
  idle: COLOURS.grey,
};

/**
 * @param {Words} name for screen readers
 * @param {Part[]} parts
 * @param {number} fullUs the time that fills the width
 */
export const stepBar = (name, parts, fullUs) =>
  named(el("div", { className: "step-bar", role: "img" }, parts.map(({ part, us }) => {
    const piece = el("span", {});
    Object.assign(piece.style, { width: `${(100 * us) / fullUs}%`, background: PART_COLOURS[part] });
    return piece;
  })), name);
