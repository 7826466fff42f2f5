/* Where the day's work starts: what needs attention, the contests, and a search for a student. */
import { get, getAll, path } from '../../server/api.js';
import { h } from '../../dom.js';
import { field, form } from '../../forms.js';
import { t } from '../../i18n.js';
import { polled } from '../../server/live.js';
import { go } from '../../server/navigation.js';
import { isOrganiser } from '../../server/session.js';
import { empty, section, table, userName, when } from '../../widgets.js';
import { stateBadge } from '../contests.js';
import { staffFrame } from './frame.js';

/** @param {string} tab @param {string} label @param {Child} value @param {boolean} [urgent] */
const tile = (tab, label, value, urgent) =>
  h(
    'a.panel',
    { href: `#/admin/${tab}` },
    h('span.dim', label),
    h(urgent ? 'strong.alarm' : 'strong', value),
  );

/** @param {[{devices: Device[]}, Paged<'submissions', SubmissionSummary>]} replies */
function tiles([{ devices }, { submissions: held, next }]) {
  const serving = devices.filter((device) => device.in_service).length;
  /** @param {'running' | 'queued'} key */
  const sum = (key) => devices.reduce((total, device) => total + device[key], 0);
  return h(
    'div.tiles',
    tile(
      'devices',
      t('Devices in service'),
      `${serving} / ${devices.length}`,
      serving < devices.length,
    ),
    tile('queue', t('Running'), sum('running')),
    tile('queue', t('Queued'), sum('queued')),
    tile('held', t('Held results'), `${held.length}${next ? '+' : ''}`, held.length > 0),
  );
}

/** @param {Contest[]} contests */
const contestTable = (contests) =>
  table([
    {
      head: t('Contest'),
      kind: 'rest.strong',
      cell: (row) => h('a', { href: path`#/admin/contests/${row.name}` }, row.title),
    },
    {
      head: t('Class'),
      kind: 'wide',
      cell: (row) => (row.class ? userName(row.class) : t('Everyone')),
    },
    { head: t('State'), cell: stateBadge },
    { head: t('Ends'), cell: (row) => when(row.ends_at) },
  ], contests);

/** @param {User | null} me @returns {Promise<Contest[]>} */
export const staffedContests = async (me) =>
  (await getAll('/contests', 'contests')).filter((contest) =>
    isOrganiser(me) || contest.you_assist
  );

/** @param {Visit} visit */
export async function overviewView({ signal, me }) {
  const load = () => Promise.all([get('/devices'), get('/submissions', { held: true })]);
  const [contests, status] = await Promise.all([
    staffedContests(me),
    isOrganiser(me) && polled(signal, 3, load, tiles),
  ]);
  return staffFrame(
    me,
    'overview',
    status,
    section(
      t('Contests'),
      contests.length
        ? contestTable(contests)
        : empty(t('No contests yet'), h('code', 'kjudge admin contests add --help')),
    ),
    section(
      t('A student’s history'),
      form(
        'row',
        ({ user }) => go(path`#/admin/users/${user}`),
        field(t('User'), h('input', { name: 'user', required: true, autocomplete: 'off' })),
        h('button', t('Open')),
      ),
    ),
  );
}
