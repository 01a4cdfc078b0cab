// Sizes, durations and counts as people read them.

import { language } from "./language.js";

const UNITS = ["byte", "kilobyte", "megabyte", "gigabyte", "terabyte"];
const compact = new Intl.NumberFormat(language, { notation: "compact", maximumFractionDigits: 1 });

export function size(bytes) {
  const power = Math.min(Math.floor(Math.log10(Math.max(bytes, 1)) / 3), UNITS.length - 1);
  if (!power) return `${bytes} B`;
  return (bytes / 1000 ** power).toLocaleString("en", { style: "unit", unit: UNITS[power], maximumFractionDigits: 1 });
}

/** As 3:07 or 1:03:07. */
export function clock(seconds) {
  const whole = Math.floor(seconds);
  const twoDigits = (number) => String(number % 60).padStart(2, "0");
  if (whole < 3600) return `${Math.floor(whole / 60)}:${twoDigits(whole)}`;
  return `${Math.floor(whole / 3600)}:${twoDigits(Math.floor(whole / 60))}:${twoDigits(whole)}`;
}

export const roughly = (count) => compact.format(count);
