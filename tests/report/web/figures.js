// Figures as the pages print them.

/** @type {Record<string, number>} */
const MICROSECONDS = { "µs": 1, "ms": 1e3, "s": 1e6 };

/**
 * Whether `text`, such as "12.5 ms", is `us` to three digits.
 * @type {(text: string, us: number) => boolean}
 */
export function shows(text, us) {
  const [number, unit] = text.split(" ");
  return Math.abs(Number(number) * MICROSECONDS[unit] - us) <= 0.0055 * us + 0.05;
}
