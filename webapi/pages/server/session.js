/* Who is signed in. */
import { ApiError, get, request } from './api.js';
import { t } from '../i18n.js';
import { recall, remember } from '../preferences.js';

/** @type {{token: string, user: User} | null} */
let known = null;

export const hasToken = () => Boolean(recall('token'));

export function forgetToken() {
  remember('token', null);
  known = null;
}

/** The next person at this computer must not find the drafts. */
export function signOut() {
  forgetToken();
  remember('drafts', null);
}

/** @returns {Promise<User | null>} */
export async function currentUser() {
  const token = recall('token');
  if (!token) return null;
  try {
    if (known?.token !== token) known = { token, user: await get('/me') };
    return known.user;
  } catch (error) {
    if (!(error instanceof ApiError) || error.passing) throw error;
    forgetToken();
    return null;
  }
}

/**
 * Throws unless the server knows the token.
 * @param {string} token
 */
export async function signIn(token) {
  // fetch would refuse such a header in the same way as it reports a server that is down.
  if (!/^[!-~]+$/.test(token)) {
    throw new Error(t('That is not a token. Paste it whole, with nothing around it.'));
  }
  await request('/me', { headers: { Authorization: `Bearer ${token}` } });
  remember('token', token);
}

/** @param {User | null} user */
export const isOrganiser = (user) => user?.role === 'organiser';

/** @param {User | null} user */
export const isAssistant = (user) => Boolean(user?.classes.some(({ assistant }) => assistant));

/** @param {User | null} user */
export const isStaff = (user) => isOrganiser(user) || isAssistant(user);

/**
 * What boards and standings call `me`, as `me` sees them.
 * @param {User | null} me
 */
export const listedName = (me) => (isOrganiser(me) ? me?.name : me?.display_name);

/**
 * Whether the server would show `me` the submission that a board lists under `owner`.
 * @param {User | null} me
 * @param {string} owner
 */
export const mayOpen = (me, owner) => isOrganiser(me) || listedName(me) === owner;
