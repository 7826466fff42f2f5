/* Giving, changing and taking back a student's own deadline. */
import { getAll, path, send } from '../../server/api.js';
import { h } from '../../dom.js';
import { action, ask, field } from '../../forms.js';
import { t } from '../../i18n.js';
import { reload } from '../../server/navigation.js';
import { userName, when } from '../../widgets.js';

const DAY_MS = 86400 * 1000;

/** @param {Contest} contest @returns {Promise<Map<string, string>>} deadlines by user */
export async function getExtensions({ name }) {
  const extensions = await getAll(path`/contests/${name}/extensions`, 'extensions');
  return new Map(extensions.map(({ user, ends_at: end }) => [user, end]));
}

/**
 * As a datetime-local control takes it.
 * @param {number} time
 */
function inLocalTime(time) {
  const date = new Date(time);
  return new Date(date.getTime() - date.getTimezoneOffset() * 60000).toISOString().slice(0, 16);
}

/** @param {Contest} contest @param {string} user @param {string | undefined} deadline their own */
export function extensionControls(contest, user, deadline) {
  const route = path`/contests/${contest.name}/extensions/${user}`;
  const extend = () =>
    ask(t('Extend'), [
      h('p', userName(user), ' · ', contest.title),
      field(
        t('New deadline'),
        h('input', {
          name: 'end',
          type: 'datetime-local',
          required: true,
          value: inLocalTime(Date.parse(deadline ?? contest.ends_at) + DAY_MS),
        }),
      ),
    ], async ({ end }) => {
      await send('PUT', route, { ends_at: new Date(end).toISOString() });
      reload();
    });
  const takeBack = () =>
    ask(
      t('Take back'),
      h('p', t('{name} will have the same deadline as everyone.', { name: user })),
      async () => {
        await send('DELETE', route);
        reload();
      },
    );
  return h(
    'span.badges',
    deadline && [when(deadline), action(t('Take back'), takeBack, 'small')],
    action(t('Extend'), extend, 'small'),
  );
}
