/* Figures and times as people read them. A missing figure is a dash. */
import { localeTag, t } from './i18n.js';

/** @typedef {number | null | undefined} Figure */

export const NOTHING = '–';

/**
 * Three significant digits, but never fewer than the whole part.
 * @param {number} value
 */
export function digits(value) {
  return Math.abs(value) >= 1000 ? value.toFixed(0) : String(Number(value.toPrecision(3)));
}

/** @param {Figure} value @param {number} places */
export function fixed(value, places) {
  return typeof value === 'number' ? value.toFixed(places) : NOTHING;
}

/** @param {Figure} points */
export const score = (points) => fixed(points, 2);

/**
 * For columns, which all share this unit so that they compare at a glance.
 * @param {Figure} us
 */
export function microseconds(us) {
  if (typeof us !== 'number') return NOTHING;
  const places = us < 10 ? 2 : 1;
  return us.toLocaleString('en', { minimumFractionDigits: places, maximumFractionDigits: places });
}

/** @param {[number, number] | null | undefined} us */
export const interval = (us) => (us ? us.map(microseconds).join('–') : NOTHING);

/** @param {number} share from 0 to 1 */
export const percent = (share) => `${(share * 100).toFixed(share < 0.0995 ? 1 : 0)}%`;

/** @param {number} value @param {number} step @param {string[]} units */
function scaled(value, step, units) {
  let power = 0;
  while (power < units.length - 1 && value >= step ** (power + 1)) power++;
  return `${digits(value / step ** power)} ${units[power]}`;
}

/** @param {Figure} size */
export const bytes = (size) =>
  typeof size === 'number' ? scaled(size, 1024, ['B', 'KB', 'MB', 'GB']) : NOTHING;

/** @param {number} gflops */
export const arithmeticRate = (gflops) => scaled(gflops, 1000, ['GFLOP/s', 'TFLOP/s']);

/** @param {number} gbPerS */
export const bandwidth = (gbPerS) => scaled(gbPerS, 1000, ['GB/s', 'TB/s']);

/** @param {number} seconds */
export function duration(seconds) {
  if (seconds < 90) return t('{n} s', { n: Math.round(seconds) });
  if (seconds < 5400) return t('{n} min', { n: Math.round(seconds / 60) });
  if (seconds < 172800) return t('{n} h', { n: Math.round(seconds / 3600) });
  return t('{n} days', { n: Math.round(seconds / 86400) });
}

/**
 * In the reader's time zone.
 * @param {string | number} time
 * @param {Intl.DateTimeFormatOptions} [parts]
 */
export function moment(time, parts) {
  const date = new Date(time);
  const year = date.getFullYear() === new Date().getFullYear() ? undefined : 'numeric';
  return date.toLocaleString(localeTag(), {
    hourCycle: 'h23',
    ...(parts ?? { year, month: 'short', day: 'numeric', hour: '2-digit', minute: '2-digit' }),
  });
}

/** @type {Record<string, string>} */
const LANGUAGES = {
  c: 'C',
  cpp: 'C++',
  cuda: 'CUDA',
  ascendc: 'Ascend C',
  triton: 'Triton',
  tilelang: 'TileLang',
  pytorch: 'PyTorch',
};

/** @param {string} name */
export const language = (name) => LANGUAGES[name] ?? name;

/**
 * A case's sizes.
 * @param {Record<string, number> | null | undefined} values
 */
export const sizes = (values) =>
  Object.entries(values ?? {})
    .map(([name, value]) => `${name}=${value}`)
    .join(' ');
