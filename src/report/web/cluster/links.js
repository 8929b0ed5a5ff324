// A link's bandwidth, beside that of links like it.

import { data, faults, isOnNetwork } from "#web/cluster/data.js";
import { lowerMedian } from "#web/cluster/numbers.js";

/** @import { Finding, Group, Link } from "#web/cluster/data.js" */

/** Of the usual bandwidth. */
const CLEARLY_LOWER = 0.85;

/**
 * In GB/s; null if it carried nothing.
 * @param {Link} link
 */
export const bandwidthOf = ([, , , megabytes, time]) =>
  megabytes > 0 && time > 0 ? (1e3 * megabytes) / time : null;

/** @type {(link: Link, group: Group) => string} */
const classOf = (link, group) => `${link[2]} ${group.role} ${group.members.length}`;

/** The median of each class; of two, the higher. */
function measureClasses() {
  /** @type {Map<string, number[]>} */
  const negated = new Map();
  for (const group of data.groups) {
    for (const link of group.detail?.links ?? []) {
      const [key, bandwidth] = [classOf(link, group), bandwidthOf(link)];
      if (!negated.has(key)) negated.set(key, []);
      if (bandwidth !== null) negated.get(key)?.push(-bandwidth);
    }
  }
  return new Map([...negated].map(([key, values]) => [key, -lowerMedian(values)]));
}

const usualBandwidths = measureClasses();

/**
 * Its bandwidth over the median of the links of its type, in groups of the same role and size.
 * @type {(link: Link, group: Group) => number | null}
 */
export function shareOfUsual(link, group) {
  const bandwidth = bandwidthOf(link);
  return bandwidth === null ? null : bandwidth / Number(usualBandwidths.get(classOf(link, group)));
}

/**
 * Whether a verdict blames it. One on a rank, host or group blames those of its links that lag.
 * @param {Link} link
 * @param {Group} group
 * @param {Finding[]} [findings]
 */
export function isSlow(link, group, findings = faults) {
  const [source, destination] = link;
  return source !== destination && findings.filter(isOnNetwork).some(({ kind, ranks }) => {
    const ends = Number(ranks.includes(source)) + Number(ranks.includes(destination));
    return kind === "link" ? ends === 2 : ends > 0 && (shareOfUsual(link, group) ?? 1) < CLEARLY_LOWER;
  });
}
