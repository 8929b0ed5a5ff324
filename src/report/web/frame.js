// What surrounds a report: its heading, language switch, navigation, related files and footer.

import { go, inAddress, linkTo, obeyAddress, onAddressChange } from "#web/address.js";
import { el } from "#web/dom.js";
import { language, named, onLanguageChange, setLanguage, spoken, tr } from "#web/language.js";

/** @import { Content } from "#web/dom.js" */
/** @import { Language, Words } from "#web/language.js" */

/** @typedef {{id: string, title: Words, lead?: Content, content: Content}} Section */
/** @typedef {{label: Words, path: string, command: string}} Related as in report/related.hpp */

/** @param {string} id */
const embedded = (id) => JSON.parse(document.getElementById(id)?.textContent ?? "null");

/**
 * What was given to `renderPage`.
 * @returns {unknown}
 */
export const pageData = () => embedded("page-data");

/** @type {(code: Language, label: string) => HTMLElement} */
function languageButton(code, label) {
  const button = el("button", { onclick: () => go(button, { lang: code }) }, label);
  onLanguageChange(() => (button.ariaPressed = String(language() === code)));
  return button;
}

function keepLanguageInAddress() {
  const usual = language();
  onAddressChange(() => {
    const asked = inAddress("lang");
    const wanted = asked === "en" || asked === "cn" ? asked : usual;
    if (wanted !== language()) setLanguage(wanted);
  });
}

/** @param {Related} related */
function relatedFile({ label, path, command }) {
  if (path === "") return el("span", {}, label, tr(": run ", "：请运行 "), el("code", {}, command));
  const link = el("a", {}, path.slice(path.lastIndexOf("/") + 1));
  const point = () => (link.href = path.split("/").map(encodeURIComponent).join("/") +
    (path.endsWith(".html") ? `#&lang=${language()}` : ""));
  onLanguageChange(point);
  return el("span", {}, label, tr(": ", "："), link);
}

/**
 * Draws the page. Once it returns, the sections' elements have their sizes.
 * @param {Content[]} facts shown below the title: the input, its ranks and steps
 * @param {Section[]} sections
 */
export function showPage(facts, sections) {
  /** @type {{title: Words, version: string, related: Related[]}} */
  const { title, version, related } = embedded("page-frame");
  onLanguageChange(() => (document.title = `${spoken(title)} · rankscope`));
  document.body.append(
    el("div", { className: "bar" },
      el("span", { className: "brand" }, "rankscope"),
      named(el("nav", {}, sections.map((each) => linkTo(each.id, each.title))), tr("Sections", "目录")),
      el("div", { className: "switch" }, languageButton("cn", "中文"), languageButton("en", "English"))),
    el("main", {},
      el("h1", {}, title),
      el("div", { className: "facts" }, facts.map((fact) => fact && el("span", {}, fact))),
      el("div", { className: "facts related" }, related.map(relatedFile)),
      sections.map((each) =>
        el("section", { id: each.id }, el("h2", {}, each.title),
          each.lead && el("p", { className: "muted" }, each.lead), each.content))),
    el("footer", { className: "muted" }, `rankscope ${version}`));
  setLanguage(language());
  keepLanguageInAddress();
  obeyAddress();
}
