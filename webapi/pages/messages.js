/* The server's messages in the reader's language. The API has them in English alone, and what a
 * compiler or a kernel printed stays as it is. */
import { locale } from './i18n.js';
import { assembled, joining, written } from './zh/messages.js';

/** @param {string} piece of a template: fixed text, or a {name} */
function pattern(piece) {
  const name = /^\{(\w+)\}$/.exec(piece)?.[1];
  if (!name) return piece.replace(/[^\w ]/g, '\\$&');
  return `(?<${name}>${
    name === 'n' || name === 'm' ? '-?\\d+(?:\\.\\d+)?(?:e[-+]\\d+)?' : '.{1,200}?'
  })`;
}

/** @param {string} text @param {Record<string, string>} templates */
function replaceAll(text, templates) {
  return Object.entries(templates).reduce(
    (sofar, [english, own]) =>
      sofar.replace(
        new RegExp(english.split(/(\{\w+\})/).map(pattern).join(''), 'g'),
        own.replace(/\{(\w+)\}/g, '$$<$1>'),
      ),
    text,
  );
}

/** @param {string} message */
export function translated(message) {
  if (locale() !== 'zh') return message;
  const known = replaceAll(replaceAll(message, written), assembled);
  return (known === message ? known : replaceAll(known, joining))
    .replace(/^case ([\w.-]+): /, '测试点 $1：');
}
