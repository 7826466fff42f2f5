/* The public API, as the signed-in user. Addresses are relative, so a proxy may add a prefix. */
import { t } from '../i18n.js';
import { translated } from '../messages.js';
import { recall } from '../preferences.js';

export class ApiError extends Error {
  /**
   * @param {number} status 0 if no reply came
   * @param {string} message
   * @param {number} [retryAfterS]
   */
  constructor(status, message, retryAfterS = 0) {
    super(message);
    this.status = status;
    this.retryAfterS = retryAfterS;
  }

  /** Whether the same request may work later. */
  get passing() {
    return this.status === 0 || this.status === 429 || this.status >= 500;
  }
}

/**
 * A tag for paths, which escapes each value: path`/users/${name}`.
 * @param {TemplateStringsArray} parts
 * @param {...string} values
 */
export const path = (parts, ...values) => String.raw(parts, ...values.map(encodeURIComponent));

/**
 * Leaves out values that are missing, empty or false.
 * @param {string} base
 * @param {Query} query
 */
export function withQuery(base, query = {}) {
  const given = Object.entries(query).filter(([, value]) => value);
  const text = String(new URLSearchParams(given.map(([key, value]) => [key, String(value)])));
  return text ? `${base}?${text}` : base;
}

/**
 * The reply, if it is a success. Otherwise throws an ApiError.
 * @param {string} route
 * @param {RequestInit & {headers?: Record<string, string>}} options
 */
export async function request(route, options = {}) {
  const token = recall('token');
  const headers = { ...(token && { Authorization: `Bearer ${token}` }), ...options.headers };
  const reply = await fetch(`api/v1${route}`, { ...options, headers }).catch(() => {
    throw new ApiError(0, t('The server cannot be reached.'));
  });
  if (reply.ok) return reply;
  // A proxy's errors are not JSON.
  const { detail } = await reply.json().catch(() => ({
    detail: `${reply.status} ${reply.statusText}`,
  }));
  throw new ApiError(
    reply.status,
    translated(String(detail)),
    Number(reply.headers.get('Retry-After')),
  );
}

/** @param {string} route @param {Query} [query] @returns {Promise<any>} */
export const get = async (route, query) => (await request(withQuery(route, query))).json();

/**
 * The server's settings and clock, which a failing server also gives, with 503.
 * @returns {Promise<any>}
 */
export const getHealth = () =>
  fetch('api/v1/health').then((reply) => reply.json()).catch(() => {
    throw new ApiError(0, t('The server cannot be reached.'));
  });

/**
 * @param {string} method
 * @param {string} route
 * @param {object} [document]
 * @returns {Promise<any>}
 */
export async function send(method, route, document) {
  const body = document &&
    { body: JSON.stringify(document), headers: { 'Content-Type': 'application/json' } };
  const reply = await request(route, { method, ...body });
  return reply.status === 204 ? null : reply.json();
}

/**
 * Every page of a list.
 * @param {string} route
 * @param {string} key
 * @param {Query} [query]
 * @returns {Promise<any[]>}
 */
export async function getAll(route, key, query) {
  const items = [];
  let cursor = null;
  do {
    /** @type {any} */
    const page = await get(route, { ...query, limit: 1000, cursor });
    items.push(...page[key]);
    cursor = page.next;
  } while (cursor);
  return items;
}

/**
 * A submitted file's bytes.
 * @param {string} id
 * @param {string} name
 */
export async function getFile(id, name) {
  const parts = name.split('/').map(encodeURIComponent).join('/');
  return new Uint8Array(
    await (await request(path`/submissions/${id}/files/` + parts)).arrayBuffer(),
  );
}
