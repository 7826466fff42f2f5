/* The organiser's list of users. */
import { get, path, send } from '../../server/api.js';
import { h } from '../../dom.js';
import { action, ask, field, form, select, showToken } from '../../forms.js';
import { t } from '../../i18n.js';
import { go, pager, reload, varied } from '../../server/navigation.js';
import { isAssistant, isOrganiser } from '../../server/session.js';
import { badge, empty, table, userName, when } from '../../widgets.js';
import { staffFrame, studentLink } from './frame.js';

/** @param {Partial<User>} user */
const details = (user) => [
  field(t('Full name'), h('input', { name: 'full_name', value: user.full_name })),
  field(t('Email'), h('input', { name: 'email', value: user.email })),
  field(t('Team'), h('input', { name: 'team', value: user.team })),
  field(
    t('Role'),
    select('role', [['contestant', t('Contestant')], ['organiser', t('Organiser')]], user.role),
  ),
];

/**
 * To the API, null is what an empty field means.
 * @param {Record<string, string>} values
 */
const emptyAsNull = (values) =>
  Object.fromEntries(Object.entries(values).map(([key, value]) => [key, value || null]));

function add() {
  const name = field(t('Name'), h('input', { name: 'name', required: true, autocomplete: 'off' }));
  return ask(t('Add a user'), [name, details({})], async (values) => {
    showToken(await send('POST', '/users', emptyAsNull(values)));
    reload();
  });
}

/** @param {User} user */
const edit = (user) =>
  ask(t('Save changes'), [
    h('strong', userName(user.name)),
    details(user),
    field(
      t('Disqualified, for this reason'),
      h('input', { name: 'disqualified', value: user.disqualified }),
    ),
    h(
      'label.row',
      h('input', { type: 'checkbox', name: 'disabled', checked: user.disabled }),
      t('Cannot sign in'),
    ),
  ], async (values) => {
    await send('PATCH', path`/users/${user.name}`, {
      ...emptyAsNull(values),
      disabled: 'disabled' in values,
    });
    reload();
  });

/** @param {User} user */
const replaceTokens = ({ name }) =>
  ask(
    t('New token'),
    h('p', t('Every token that {name} has now will stop working.', { name })),
    async () => {
      showToken(await send('POST', path`/users/${name}/tokens`, { rotate: true }));
    },
  );

/** @param {User} user */
const standing = (user) =>
  h(
    'span.badges',
    isOrganiser(user) && badge('info', t('Organiser')),
    isAssistant(user) && badge('info', t('Assistant')),
    user.disabled && badge('plain', t('Cannot sign in')),
    user.disqualified && badge('bad', t('Disqualified'), user.disqualified),
  );

/** @param {Visit} visit */
export async function usersView({ query, me }) {
  /** @type {Paged<'users', User>} */
  const { users, next } = await get('/users', {
    search: query.get('search'),
    cursor: query.get('cursor'),
  });
  const search = h('input', {
    name: 'search',
    type: 'search',
    value: query.get('search'),
    'aria-label': t('Search'),
    placeholder: t('Search'),
  });
  return staffFrame(
    me,
    'users',
    h(
      'div.row.apart',
      form('row', (values) => go(varied(values)), search),
      action(t('Add a user'), add, 'primary'),
    ),
    users.length
      ? table([
        {
          head: t('Name'),
          cell: (
            user,
          ) => [
            studentLink(user.name),
            ' ',
            standing(user),
          ],
        },
        {
          head: t('Full name'),
          kind: 'wide',
          cell: (user) => user.full_name && userName(user.full_name),
        },
        {
          head: t('Class'),
          kind: 'wide.wrap',
          cell: (user) => user.classes.map(({ name }) => name).join(', '),
        },
        { head: t('Team'), kind: 'wide', cell: (user) => user.team && userName(user.team) },
        { head: t('Created'), kind: 'dim.wide', cell: (user) => when(user.created_at) },
        {
          head: '',
          kind: 'num',
          cell: (user) =>
            h(
              'span.badges',
              user.name !== me?.name && action(t('New token'), () => replaceTokens(user), 'small'),
              action(t('Edit'), () => edit(user), 'small'),
            ),
        },
      ], users)
      : empty(t('No user matches')),
    pager(next),
  );
}
