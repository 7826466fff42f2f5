/* Signing in, registering, and one's own tokens. */
import { get, getAll, getHealth, path, send } from '../server/api.js';
import { h } from '../dom.js';
import { action, ask, field, form, showToken } from '../forms.js';
import { t } from '../i18n.js';
import { currentAddress, go, reload } from '../server/navigation.js';
import { recall, remember } from '../preferences.js';
import { isAssistant, isOrganiser, signIn, signOut } from '../server/session.js';
import { badge, copyable, facts, notice, section, table, userName, when } from '../widgets.js';

/** @param {string} token */
async function enter(token) {
  await signIn(token);
  const { route, query } = currentAddress();
  go(route === '/account' ? query.get('then') ?? '#/' : location.hash);
}

/** @param {Record<string, string>} values */
async function register(values) {
  const credential = await send('POST', '/users', values);
  // The account exists now, so a reload must find this browser signed in to it.
  remember('token', credential.token);
  await showToken(credential);
  await enter(credential.token);
}

/** The label that the server gives the token of a campus sign-in. */
const CAMPUS_LABEL = 'campus sign-in';

/** The proxy shows its own pages, and the server then sends the browser to campusView. */
function leaveForCampus() {
  const { route, query } = currentAddress();
  remember('then', route === '/account' ? query.get('then') ?? '#/' : location.hash);
  location.assign('api/v1/sign-in');
}

/** @returns {Promise<View>} */
export async function campusView() {
  const then = recall('then');
  // Only a visit that began at the button signs in, so no link can undo a sign-out.
  if (then === null) return signInView();
  remember('then', null);
  // An old token would take the place of the proxy's own Authorization header.
  remember('token', null);
  await signIn((await send('POST', '/sign-in', {})).token);
  go(then.startsWith('#/sign-in') ? '#/' : then);
  return { title: t('Sign in'), content: null };
}

/**
 * Stands in for any view that needs a user, so the address still leads there.
 * @returns {Promise<View>}
 */
export async function signInView() {
  const { registration, campus_sign_in: campus } = await getHealth();
  const token = h('input', {
    name: 'token',
    type: 'password',
    required: true,
    autocomplete: 'current-password',
  });
  return {
    title: t('Sign in'),
    content: h(
      'div.narrow.stack',
      form(
        'panel stack',
        (values) => enter(values.token),
        h('h1', t('Sign in')),
        campus &&
          h(
            'button.primary',
            { type: 'button', onclick: leaveForCampus },
            t('Sign in with your campus account'),
          ),
        // For password managers, which file a password under a name.
        h('input', { hidden: true, autocomplete: 'username', value: 'kjudge' }),
        field(t('Token'), token),
        h(campus ? 'button' : 'button.primary', t('Sign in')),
        h(
          'p.dim',
          t('Your organiser gives you a token. The organiser’s own is in admin.token, in the server’s data folder.'),
        ),
      ),
      registration !== 'closed' &&
        form(
          'panel stack',
          register,
          h('h2', t('New here?')),
          field(t('Name'), h('input', { name: 'name', required: true, autocomplete: 'nickname' })),
          registration === 'invitation' &&
            field(
              t('Invitation code'),
              h('input', { name: 'invitation', required: true, autocomplete: 'off' }),
            ),
          h('button', t('Register')),
        ),
    ),
  };
}

/** @param {User} me @param {Token[]} tokens */
function tokenTable(me, tokens) {
  /** @param {Token} token */
  const revoke = (token) =>
    ask(t('Revoke'), h('p', t('Whatever uses this token will be signed out.')), async () => {
      await send('DELETE', path`/users/${me.name}/tokens/${token.id}`);
      reload();
    });
  return table([
    { head: t('Label'), kind: 'rest', cell: (token) => token.label ?? `#${token.id}` },
    { head: t('Created'), cell: (token) => when(token.created_at) },
    {
      head: '',
      kind: 'num',
      cell: (
        token,
      ) => (token.current
        ? badge('info', t('In use here'))
        : action(t('Revoke'), () => revoke(token), 'small')),
    },
  ], tokens);
}

/** @returns {Promise<View>} */
export async function accountView() {
  /** @type {User} */
  const me = await get('/me');
  const route = path`/users/${me.name}/tokens`;
  /** @param {Record<string, string>} values */
  async function issue({ label }) {
    await showToken(await send('POST', route, { label }));
    reload();
  }
  /** @param {Record<string, string>} values */
  async function rename({ display_name }) {
    await send('PATCH', '/me', { display_name: display_name.trim() || null });
    location.reload();
  }
  /** @type {Token[]} */
  const tokens = await getAll(route, 'tokens');
  async function leave() {
    const session = tokens.find(({ current, label }) => current && label === CAMPUS_LABEL);
    try {
      if (session) await send('DELETE', `${route}/${session.id}`);
    } finally {
      signOut();
      go('#/');
    }
  }
  const server = new URL('.', location.href).href.replace(/\/$/, '');
  return {
    title: me.name,
    content: h(
      'div.stack',
      h('div.title', h('h1', userName(me.name)), action(t('Sign out'), leave)),
      me.disqualified && notice('bad', t('Disqualified: {reason}', { reason: me.disqualified })),
      facts([
        [
          t('Role'),
          isOrganiser(me) ? t('Organiser') : isAssistant(me) ? t('Assistant') : t('Contestant'),
        ],
        [t('Class'), me.classes.map(({ name }) => name).join(', ')],
        [t('Full name'), me.full_name],
        [t('Email'), me.email],
        [t('Team'), me.team],
      ]),
      form(
        'row',
        rename,
        field(
          t('Name that others see'),
          h('input', { name: 'display_name', value: me.display_name, maxLength: 64 }),
        ),
        h('button', t('Save changes')),
      ),
      section(
        t('Tokens'),
        h(
          'div.stack',
          tokenTable(me, tokens),
          form(
            'row',
            issue,
            field(t('Label'), h('input', { name: 'label', required: true })),
            h('button', t('New token')),
          ),
        ),
      ),
      section(
        t('From a terminal'),
        h(
          'div.stack',
          h('p.dim', t('Make a new token above, and paste it when this command asks.')),
          copyable(`kjudge login ${server}`),
        ),
      ),
    ),
  };
}
