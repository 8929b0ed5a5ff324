// What surrounds a report: its heading, language switch, navigation and footer.

import { el } from "#web/dom.js";
import { language, onLanguageChange, setLanguage, spoken } from "#web/language.js";

/** @import { Content } from "#web/dom.js" */
/** @import { Language, Words } from "#web/language.js" */

/** @typedef {{id: string, title: Words, lead?: Content, content: Content}} Section */

/** @param {string} id */
const embedded = (id) => JSON.parse(document.getElementById(id)?.textContent ?? "null");

/**
 * What was given to `renderPage`.
 * @returns {unknown}
 */
export const pageData = () => embedded("page-data");

/** @type {(code: Language, label: string) => HTMLElement} */
function languageButton(code, label) {
  const button = el("button", { onclick: () => setLanguage(code) }, label);
  onLanguageChange(() => (button.ariaPressed = String(language() === code)));
  return button;
}

/**
 * Draws the page. Once it returns, the sections' elements have their sizes.
 * @param {Content[]} facts shown below the title: the input, its ranks and steps
 * @param {Section[]} sections
 */
export function showPage(facts, sections) {
  /** @type {{title: Words, version: string}} */
  const { title, version } = embedded("page-frame");
  onLanguageChange(() => (document.title = `${spoken(title)} · rankscope`));
  document.body.append(
    el("div", { className: "bar" },
      el("span", { className: "brand" }, "rankscope"),
      el("nav", {}, sections.map((each) => el("a", { href: `#${each.id}` }, each.title))),
      el("div", { className: "switch" }, languageButton("cn", "中文"), languageButton("en", "English"))),
    el("main", {},
      el("h1", {}, title),
      el("div", { className: "facts" }, facts.map((fact) => fact && el("span", {}, fact))),
      sections.map((each) =>
        el("section", { id: each.id }, el("h2", {}, each.title),
          each.lead && el("p", { className: "muted" }, each.lead), each.content))),
    el("footer", { className: "muted" }, `rankscope ${version}`));
  setLanguage(language());
}
