/* Addresses. Each view has one after the '#', with all its choices in the query. */
import { path, withQuery } from './api.js';
import { h } from '../dom.js';
import { t } from '../i18n.js';

/** @param {string} name @param {string} [tab] @param {Query} [query] */
export const problemHref = (name, tab = '', query = {}) =>
  withQuery(path`#/problems/${name}` + (tab && `/${tab}`), query);

/** @param {string} name */
export const problemLink = (name) => h('a.mono', { href: problemHref(name) }, name);

/** @param {string} id */
export const submissionLink = (id) => h('a', { href: path`#/submissions/${id}` }, `#${id}`);

export function currentAddress() {
  const [, route, query] = /^#?([^?]*)\??(.*)$/s.exec(location.hash) ?? [];
  return { route: route || '/', query: new URLSearchParams(query) };
}

/**
 * The present address with other choices, from the first page of its list.
 * @param {Query} changes
 */
export function varied(changes) {
  const { route, query } = currentAddress();
  return withQuery(`#${route}`, { ...Object.fromEntries(query), cursor: null, ...changes });
}

/** Draws the present view again, from the server's present state. */
export function reload() {
  window.dispatchEvent(new Event('hashchange'));
}

/** @param {string} href */
export function go(href) {
  if (href === location.hash) reload();
  else location.hash = href;
}

/**
 * @param {'tabs' | 'segments'} look
 * @param {string} label
 * @param {[string, Child, boolean][]} links address, text, and whether it is the present one
 */
export const choices = (look, label, links) =>
  h(
    `nav.${look}`,
    { 'aria-label': label },
    links.map(([href, text, present]) => h('a', { href, 'aria-current': present && 'page' }, text)),
  );

/** @param {string | null} next the cursor of the next page */
export function pager(next) {
  const later = currentAddress().query.has('cursor');
  return (later || next) &&
    h(
      'nav.row',
      { 'aria-label': t('Pages') },
      later && h('a.button', { href: varied({}) }, t('First page')),
      next && h('a.button', { href: varied({ cursor: next }) }, t('Next page')),
    );
}
