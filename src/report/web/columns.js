// Table columns whose numbers carry their units.

import { formatDuration } from "#web/format.js";

/** @import { Words } from "#web/language.js" */
/** @import { Column } from "#web/table.js" */

/** @type {(name: Words | string, format: (value: number) => string) => Column} */
export const numberColumn = (name, format) =>
  ({ name, draw: (cell) => (typeof cell === "number" ? format(cell) : "–") });

/** @param {Words | string} name */
export const durationColumn = (name) => numberColumn(name, formatDuration);
