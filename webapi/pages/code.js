/* Source code on the screen, coloured by CodeMirror. */
import { h } from './dom.js';
import { t } from './i18n.js';
import { notice } from './widgets.js';

export const MAX_SHOWN_LINES = 20000;
const MAX_SHOWN_COLUMNS = 5000;
const MAX_COLOURED_LENGTH = 150000;

/** @param {string} name of a file */
export const modeOf = (name) => (name.endsWith('.py') ? 'python' : 'text/x-c++src');

/**
 * For display: bytes that are not UTF-8 become U+FFFD.
 * @param {Uint8Array} bytes
 */
export const decode = (bytes) => new TextDecoder().decode(bytes);

/** @param {string} text */
export const splitLines = (text) => text.replace(/\r?\n$/, '').split(/\r\n?|\n/);

/**
 * Laying out a line of megabytes takes a browser minutes.
 * @param {string} line
 */
export const isTooWide = (line) => line.length > MAX_SHOWN_COLUMNS;

/**
 * Each line's nodes.
 * @param {string[]} whole the lines
 * @param {string} name of the file
 */
export function coloured(whole, name) {
  const lines = whole.map((line) =>
    isTooWide(line) ? `${line.slice(0, MAX_SHOWN_COLUMNS)}…` : line
  );
  const text = lines.join('\n');
  if (text.length > MAX_COLOURED_LENGTH) return lines.map((line) => [line]);
  /** @type {(Node | string)[][]} */
  const rows = [[]];
  CodeMirror.runMode(text, modeOf(name), (token, style) => {
    if (token === '\n') rows.push([]);
    else rows[rows.length - 1].push(style ? h(`span.cm-${style.split(' ')[0]}`, token) : token);
  });
  return rows;
}

/** @param {string} text @param {string} name of the file */
export const snippet = (text, name) => coloured(splitLines(text), name).map((row) => [row, '\n']);

/**
 * With line numbers.
 * @param {string} text
 * @param {string} name of the file
 * @param {(line: number) => boolean} [isMarked] from line 1
 */
export function listing(text, name, isMarked = () => false) {
  const all = splitLines(text);
  const lines = all.slice(0, MAX_SHOWN_LINES);
  return [
    all.length > lines.length &&
    notice('info', t('Only the first {n} lines are shown.', { n: lines.length })),
    h(
      'div.listing',
      { tabindex: 0, role: 'region', 'aria-label': name },
      h('pre.numbers', { 'aria-hidden': 'true' }, lines.map((_, i) => i + 1).join('\n')),
      h(
        'pre',
        coloured(lines, name).map((row, i) => h(isMarked(i + 1) ? 'mark' : 'span', row, '\n')),
      ),
    ),
  ];
}
