// Choosing a rank without the mouse: by its number or its host's name, and with the arrow keys.

import { amend, go } from "#web/address.js";
import { chosen } from "#web/cluster/choices.js";
import { data, rowOfRank, suspects } from "#web/cluster/data.js";
import { rankTitle } from "#web/cluster/wording.js";
import { el, fill } from "#web/dom.js";
import { named, tr } from "#web/language.js";
import { searchBox } from "#web/parts.js";

const MATCHES_SHOWN = 16;

const { ids, host, hostNames } = data.ranks;

/**
 * The rank of that number, then those of the hosts with that in their names, suspects first.
 * @param {string} text
 */
function ranksMatching(text) {
  const wanted = text.trim().toLowerCase();
  if (wanted === "") return [];
  const number = /^(?:rank)?\s*(\d+)$/.exec(wanted)?.[1];
  const numbered = number && rowOfRank.has(Number(number)) ? [Number(number)] : [];
  const hosted = ids.filter((_, row) => hostNames[host[row]]?.toLowerCase().includes(wanted))
    .sort((a, b) => Number(suspects.has(b)) - Number(suspects.has(a)));
  return [...new Set([...numbered, ...hosted])];
}

/** A box, and the ranks that match what is typed into it. Enter picks the first. */
export function rankSearch() {
  const found = el("div", { className: "matches", ariaLive: "polite" });
  const box = searchBox(tr("Find a rank or host", "查找 rank 或主机"), (text) => {
    const ranks = ranksMatching(text);
    const more = ranks.length - MATCHES_SHOWN;
    fill(found,
      ranks.slice(0, MATCHES_SHOWN).map((rank) => el("button", { onclick: () => go(found, { rank }) }, rankTitle(rank))),
      more > 0 && tr(`and ${more} more`, `另有 ${more} 个`),
      text.trim() !== "" && ranks.length === 0 && tr("No rank or host matches.", "没有匹配的 rank 或主机。"));
  });
  box.onkeydown = ({ key }) => {
    if (key === "Enter") found.querySelector("button")?.click();
  };
  return { box, found };
}

/**
 * Lets `map` take the focus, and step through the ranks.
 * @param {HTMLElement} map
 */
export function withArrowKeys(map) {
  Object.assign(map, { tabIndex: 0, role: "application", className: "rank-map" });
  map.onkeydown = (event) => {
    const row = rowOfRank.get(chosen.rank) ?? 0;
    const next = { ArrowLeft: row - 1, ArrowRight: row + 1, Home: 0, End: ids.length - 1 }[event.key];
    if (next === undefined || event.altKey) return;
    event.preventDefault();
    if (next in ids) amend(map, { rank: ids[next] });
  };
  return named(map, tr("Ranks: the left and right arrow keys select one", "rank 分布：可用左右方向键选择"));
}
