// Where each rank's cell goes in the heat map. A band, such as a stage, holds blocks, such as
// data-parallel replicas or hosts, and a block holds cells.

import { data } from "#web/cluster/data.js";
import { groupBy, largest } from "#web/cluster/numbers.js";
import { allRows, hasStages } from "#web/cluster/times.js";
import { hostLabel, stageLabel } from "#web/cluster/wording.js";

/** @import { Axis } from "#web/cluster/data.js" */
/** @import { Words } from "#web/language.js" */

/** @typedef {{label: Words | string, rows: number[]}} Block */
/** @typedef {{label: Words | string, blocks: Block[]}} Band */
/** @typedef {{x: number, y: number, text: Words | string, width: number}} Label */
/**
 * In pixels.
 * @typedef {object} Arrangement
 * @property {[width: number, height: number]} cell
 * @property {[x: number, y: number][]} corners by row
 * @property {Label[]} labels
 * @property {number} height
 */

const CELL_SIZES = [56, 48, 42, 36, 32, 28, 24, 20, 17, 14, 12, 10, 8, 7, 6, 5, 4, 3];
const GOOD_HEIGHT = 620;
const BAND_LABEL_WIDTH = 64;
const BLOCK_LABEL = { height: 18, width: 40 };

const { ranks } = data;

/** @param {Axis} axis */
export const hasAxis = (axis) => ranks[axis].some((index) => index !== null && index > 0);

export const hasParallelLayout = hasStages || hasAxis("dp") || hasAxis("tp");

/**
 * By ascending key; those without one come first.
 * @param {number[]} rows
 * @param {(number | null)[]} keys by row
 */
const splitBy = (rows, keys) =>
  [...groupBy(rows, (row) => keys[row] ?? -1)].sort(([a], [b]) => a - b);

/**
 * A block is a data-parallel replica. Many of one rank each share a block, or one for each
 * expert-parallel group.
 */
function replicasInABlock() {
  const count = largest(ranks.dp.map(Number)) + 1;
  if (hasAxis("tp") || hasAxis("cp") || count <= 8) return 1;
  return hasAxis("ep") ? largest(ranks.ep.map(Number)) + 1 : count;
}

/** @returns {Band[]} */
export function byParallelIndex() {
  const within = (/** @type {Axis} */ axis, /** @type {number} */ a, /** @type {number} */ b) =>
    (ranks[axis][a] ?? 0) - (ranks[axis][b] ?? 0);
  const rows = [...allRows].sort((a, b) => within("dp", a, b) || within("cp", a, b) || within("tp", a, b));
  const replicas = replicasInABlock();
  const firsts = ranks.dp.map((dp) => (dp === null ? null : dp - (dp % replicas)));
  const labelOf = (/** @type {number} */ dp) => (replicas > 1 ? `DP ${dp}-${dp + replicas - 1}` : `DP ${dp}`);
  return splitBy(rows, hasStages ? ranks.stage : ranks.pp).map(([stage, ofStage]) => ({
    label: stage >= 0 && (hasStages || hasAxis("pp")) ? stageLabel(stage) : "",
    blocks: splitBy(ofStage, firsts).map(([dp, own]) => ({ label: dp >= 0 ? labelOf(dp) : "", rows: own })),
  }));
}

/** @returns {Band[]} */
export const byHost = () => [{
  label: "",
  blocks: splitBy(allRows, ranks.host).map(([host, rows]) => ({ label: hostLabel(host), rows })),
}];

/**
 * @param {Band[]} bands
 * @param {number} width
 * @param {number} cell
 * @param {number} columns of cells in a block
 * @returns {Arrangement & {wraps: boolean}}
 */
function place(bands, width, cell, columns) {
  const left = bands.some((band) => band.label !== "") ? BAND_LABEL_WIDTH : 4;
  const gap = Math.min(10, Math.floor(cell / 3));
  const blocks = largest(bands.map((band) => band.blocks.length));
  const perLine = Math.max(1, Math.min(blocks, Math.floor((width - left) / (columns * cell + gap))));
  const wraps = blocks > perLine;
  const cellWidth = Math.min(2 * cell, Math.floor(((width - left) / perLine - gap) / columns));
  const pitch = columns * cellWidth + gap;
  const labelsEach = pitch >= BLOCK_LABEL.width;
  /** @type {Arrangement["corners"]} */
  const corners = [];
  /** @type {Label[]} */
  const labels = [];
  let y = 4;
  for (const band of bands) {
    for (let first = 0; first < band.blocks.length; first += perLine) {
      const line = band.blocks.slice(first, first + perLine);
      const isHeaded = (band === bands[0] && first === 0) || (wraps && labelsEach);
      if (isHeaded) y += BLOCK_LABEL.height;
      const height = cell * Math.ceil(largest(line.map((block) => block.rows.length)) / columns);
      if (first === 0) labels.push({ x: 0, y: y + height / 2, text: band.label, width: left });
      const stride = labelsEach ? 1 : Math.ceil((2 * BLOCK_LABEL.width) / pitch);
      line.forEach((block, i) => {
        const x = left + i * pitch;
        if (isHeaded && i % stride === 0) {
          labels.push({ x, y: y - BLOCK_LABEL.height / 2, text: block.label, width: stride * pitch });
        }
        block.rows.forEach((row, j) => {
          corners[row] = [x + (j % columns) * cellWidth, y + Math.floor(j / columns) * cell];
        });
      });
      y += height + Math.max(gap, 3);
    }
  }
  return { cell: [cellWidth, cell], corners, labels, height: y, wraps };
}

/**
 * With the largest cells that fit, in the widest blocks. Several bands get one line each, so
 * that a column is a pipeline, unless that makes the cells tiny.
 * @param {Band[]} bands
 * @param {number} width
 * @returns {Arrangement}
 */
export function arrange(bands, width) {
  const size = largest(bands.flatMap((band) => band.blocks.map((block) => block.rows.length)));
  const blocks = largest(bands.map((band) => band.blocks.length));
  /** @param {boolean} mayWrap */
  function fitting(mayWrap) {
    for (const cell of CELL_SIZES) {
      const room = Math.floor((width - BAND_LABEL_WIDTH) / (mayWrap ? 1 : blocks) / cell);
      const powerOfTwo = 2 ** Math.floor(Math.log2(Math.max(1, room)));
      for (const columns of [Math.min(size, powerOfTwo), Math.min(size, Math.ceil(powerOfTwo / 2))]) {
        const placed = place(bands, width, cell, columns);
        if (placed.height <= GOOD_HEIGHT && (mayWrap || !placed.wraps)) return placed;
      }
    }
    return undefined;
  }
  const [inLines, wrapped] = [fitting(false), fitting(true) ?? place(bands, width, 3, Math.min(size, 8))];
  const keepsLines = inLines && bands.length > 1 && 2 * inLines.cell[1] >= Math.min(wrapped.cell[1], 24);
  return keepsLines ? inLines : wrapped;
}
