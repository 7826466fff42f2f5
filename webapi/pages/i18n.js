/* The English text is its own key, and tsc refuses one that zh/phrases.js lacks. */
import { recall } from './preferences.js';
import { zh } from './zh/phrases.js';

/** @typedef {keyof typeof zh} Phrase */

/** @returns {'en' | 'zh'} */
export function locale() {
  return (recall('language') ?? navigator.language).startsWith('zh') ? 'zh' : 'en';
}

/** The same, as a BCP 47 tag. */
export function localeTag() {
  return locale() === 'zh' ? 'zh-CN' : 'en';
}

/** @param {Phrase} phrase @param {Record<string, string | number>} values for each {name} */
export function t(phrase, values = {}) {
  const text = locale() === 'zh' ? zh[phrase] : phrase;
  return text.replace(/\{(\w+)\}/g, (_, name) => String(values[name]));
}

/**
 * The words for a name in the API. One that a later server adds is shown as it is.
 * @param {Record<string, Phrase>} phrases
 * @param {string} name
 */
export function named(phrases, name) {
  return Object.keys(phrases).includes(name) ? t(phrases[name]) : name;
}
