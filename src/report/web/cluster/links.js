// A link's bandwidth, beside that of links like it.

import { data, faults } from "#web/cluster/data.js";
import { lowerMedian } from "#web/cluster/numbers.js";

/** @import { Finding, Group, Link } from "#web/cluster/data.js" */

const blamedLinks = new Map(faults.map((fault) => [fault, new Set(fault.links.map(String))]));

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
 * Whether one of `findings` blames it.
 * @param {Link} link
 * @param {Finding[]} [findings]
 */
export function isSlow([source, destination], findings = faults) {
  const ends = String([Math.min(source, destination), Math.max(source, destination)]);
  return findings.some((finding) => blamedLinks.get(finding)?.has(ends));
}
