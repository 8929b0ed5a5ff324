// The small pieces that every report is made of.

import { amend, followAddress, inAddress } from "#web/address.js";
import { el } from "#web/dom.js";
import { formatDuration, formatShare } from "#web/format.js";
import { named, tr } from "#web/language.js";

/** @import { Content } from "#web/dom.js" */
/** @import { Words } from "#web/language.js" */

/** @typedef {"high" | "medium" | "low" | "good" | "neutral"} Tone */

/** @type {(tone: Tone, label: Content) => HTMLElement} */
export const badge = (tone, label) => el("span", { className: `badge ${tone}` }, label);

/** @type {(...content: Content[]) => HTMLElement} */
export const card = (...content) => el("div", { className: "card" }, content);

/**
 * Stands in for a view that has nothing to show.
 * @type {(what: Content, remedy?: Content) => HTMLElement}
 */
export const emptyState = (what, remedy) =>
  el("div", { className: "empty" }, el("strong", {}, what), remedy && el("p", {}, remedy));

/**
 * A row of headline figures.
 * @param {{label: Content, value: Content, note?: Content}[]} figures
 */
export function tiles(figures) {
  return el("div", { className: "tiles" }, figures.map(({ label, value, note }) =>
    card(el("div", { className: "muted" }, label), el("div", { className: "figure" }, value),
      el("div", { className: "muted" }, note))));
}

/** @param {Content[]} lines */
export const bullets = (lines) =>
  lines.length > 0 && el("ul", { className: "evidence" }, lines.map((line) => el("li", {}, line)));

/**
 * @param {[colour: string, label: Content][]} entries
 * @param {Content} [more]
 */
export function legend(entries, more) {
  return el("div", { className: "legend" }, entries.map(([colour, label]) => {
    const swatch = el("i", {});
    swatch.style.background = colour;
    return el("span", {}, swatch, label);
  }), more);
}

/** @type {(name: Words, onInput: (text: string) => void) => HTMLInputElement} */
export function searchBox(name, onInput) {
  const box = el("input", { type: "search", oninput: () => onInput(box.value) });
  return named(box, name);
}

/**
 * A closed box whose content is built when it is first opened.
 * @param {string} key under which the address says that it is open
 * @param {Content} label
 * @param {() => HTMLElement} build
 */
export function disclosure(key, label, build) {
  const summary = el("summary", {}, label);
  const details = el("details", { className: "disclosure" }, summary);
  summary.onclick = (event) => {
    event.preventDefault();
    amend(details, { [key]: details.open ? "" : "open" });
  };
  return followAddress(details, () => {
    details.open = inAddress(key) === "open";
    if (details.open && details.childElementCount === 1) details.append(build());
  });
}

/**
 * @typedef {object} FindingView
 * @property {Tone} tone
 * @property {Content} label of the badge: its priority or kind
 * @property {Content} title
 * @property {Content[]} facts such as its ranks and steps; those that are false are left out
 * @property {{us: number, share?: number, label?: Content}} [cost] per step
 * @property {Content} body
 * @property {Content[]} [remedies]
 * @property {Content} [evidence]
 */

/** @param {FindingView} finding */
export function findingCard({ tone, label, title, facts, cost, body, remedies = [], evidence }) {
  return el("article", { className: `card finding ${tone}` },
    el("header", {},
      el("div", {},
        el("h3", {}, badge(tone, label), title),
        el("div", { className: "facts" }, facts.map((fact) => fact && el("span", {}, fact)))),
      cost && el("div", { className: "cost" },
        el("div", { className: "figure" }, formatDuration(cost.us)),
        el("div", { className: "muted" }, cost.label ?? tr("per step", "每个迭代"),
          cost.share !== undefined && ` · ${formatShare(cost.share)}`))),
    body,
    remedies.length > 0 && el("div", { className: "remedies" },
      el("h4", {}, tr("What to do", "优化建议")),
      el("ul", {}, remedies.map((remedy) => el("li", {}, remedy)))),
    evidence);
}
