/* Contests and their standings. */
import { get, getHealth, path, send } from '../server/api.js';
import { h } from '../dom.js';
import * as format from '../format.js';
import { action, ask } from '../forms.js';
import { named, t } from '../i18n.js';
import { polled } from '../server/live.js';
import { pager, problemHref, reload } from '../server/navigation.js';
import { isOrganiser, listedName } from '../server/session.js';
import { badge, empty, facts, section, table, userName, when } from '../widgets.js';
import { freezeNotice, rankCell, scoreLink, tieNote } from './board.js';
import { lateRule } from './terms.js';

/** @param {Contest} contest */
export const stateBadge = ({ state }) =>
  badge(
    { running: 'good', upcoming: 'info' }[state] ?? 'plain',
    named({ upcoming: 'Upcoming', running: 'Under way', ended: 'Ended' }, state),
  );

/** @param {Visit} visit @returns {Promise<View>} */
export async function contestsView({ query }) {
  /** @type {Paged<'contests', Contest>} */
  const { contests, next } = await get('/contests', { cursor: query.get('cursor') });
  return {
    title: t('Contests'),
    content: h(
      'div.stack',
      h('div.title', h('h1', t('Contests'))),
      contests.length
        ? table([
          {
            head: t('Contest'),
            kind: 'rest.strong',
            cell: (row) => h('a', { href: path`#/contests/${row.name}` }, row.title),
          },
          { head: t('State'), cell: stateBadge },
          { head: t('Starts'), kind: 'wide', cell: (row) => when(row.starts_at) },
          { head: t('Ends'), cell: (row) => when(row.your_ends_at) },
        ], contests)
        : empty(
          t('No contests yet'),
          t('Each problem’s board is open all the same.'),
          h('a.button', { href: '#/' }, t('Go to the problems')),
        ),
      pager(next),
    ),
  };
}

/** @param {Standings} page @param {User | null} me */
function standingsTable({ problems, standings }, me) {
  /** @type {import('../widgets.js').Column<Standing>[]} */
  const scores = problems.map(({ problem }, i) => ({
    head: h('span.mono', problem),
    kind: 'num',
    cell: (
      { scores: { [i]: entry } },
    ) => (entry
      ? [
        entry.penalty > 0 &&
        h('small.dim', `${t('late, −{percent}%', { percent: format.digits(entry.penalty) })} `),
        entry.partial && h('small.dim', `${t('partial')} `),
        scoreLink(me, entry),
      ]
      : h('span.dim', format.NOTHING)),
  }));
  return table(
    [
      { head: t('Rank'), kind: 'num.tick', cell: rankCell },
      {
        head: t('Name'),
        cell: (row) => [userName(row.name), row.is_team && [' ', badge('plain', t('Team'))]],
      },
      { head: t('Total'), kind: 'num.strong', cell: (row) => format.score(row.total) },
      ...scores,
    ],
    standings,
    (row) => row.name === (row.is_team ? me?.team : listedName(me)),
  );
}

/** @param {ContestProblem[]} problems */
const problemTable = (problems) =>
  table([
    {
      head: t('Problem'),
      kind: 'mono.rest',
      cell: ({ problem }) => h('a', { href: problemHref(problem) }, problem),
    },
    { head: t('Device'), kind: 'mono', cell: (row) => row.device },
    { head: t('Weight'), kind: 'num', cell: (row) => row.weight },
    {
      head: '',
      kind: 'wide',
      cell: ({ problem, device }) =>
        h('a', { href: problemHref(problem, 'board', { device }) }, t('Board')),
    },
    {
      head: '',
      cell: ({ problem, device }) =>
        h('a', { href: problemHref(problem, 'submit', { device }) }, t('Submit')),
    },
  ], problems);

/** @param {Contest} contest @param {number} [rank] */
export const contestFacts = (contest, rank) => [
  facts([
    [t('Class'), contest.class && userName(contest.class)],
    [t('Starts'), when(contest.starts_at)],
    [t('Freezes'), contest.freeze_at && when(contest.freeze_at)],
    [t('Ends'), when(contest.ends_at)],
    [t('Your deadline'), contest.your_ends_at !== contest.ends_at && when(contest.your_ends_at)],
    [t('Points for passing'), contest.pass_points],
    [
      t('A failed case'),
      contest.partial_credit ? t('scores 0 for that case') : t('fails the submission'),
    ],
    [t('Your rank'), rank],
  ]),
  contest.your_late_until && h('p', lateRule(contest)),
];

/** @param {Contest} contest @param {User | null} me */
function staffActions({ name, frozen }, me) {
  const route = path`/contests/${name}`;
  const thaw = () =>
    ask(
      t('End the freeze'),
      h('p', t('Everyone will see the submissions made since the freeze.')),
      async () => {
        await send('PATCH', route, { thawed: true });
        reload();
      },
    );
  return h(
    'div.row',
    frozen && isOrganiser(me) && action(t('End the freeze'), thaw),
    h('a.button', { href: path`#/admin/contests/${name}` }, t('Grades and extensions')),
  );
}

/**
 * By the server's clock, which decides.
 * @param {Contest} contest
 * @param {string} now
 */
function countdown({ starts_at: start, your_ends_at: end }, now) {
  const [toStart, toEnd] = [start, end].map((time) => (Date.parse(time) - Date.parse(now)) / 1000);
  if (toStart > 0) return t('Starts in {time}', { time: format.duration(toStart) });
  return toEnd > 0 ? t('{time} left', { time: format.duration(toEnd) }) : null;
}

/** @param {Visit} visit */
async function load({ operands: [name], query, me }) {
  const route = path`/contests/${name}`;
  const live = isOrganiser(me) && query.has('live');
  /** @type {[Contest, Standings, Standings | null, {time: string}]} */
  const [contest, page, mine, { time }] = await Promise.all([
    get(route),
    get(`${route}/standings`, { live, cursor: query.get('cursor') }),
    me && get(`${route}/standings`, { live, user: me.name }),
    getHealth(),
  ]);
  return { contest, page, rank: mine?.standings[0]?.rank, remaining: countdown(contest, time) };
}

/** @param {Awaited<ReturnType<load>>} data @param {Visit} visit */
const draw = ({ contest, page, rank, remaining }, visit) => [
  h(
    'div.title',
    h('h1', contest.title),
    h('span.byline', stateBadge(contest), ' ', h('span.dim', remaining)),
    (isOrganiser(visit.me) || contest.you_assist) && staffActions(contest, visit.me),
  ),
  contestFacts(contest, rank),
  contest.problems.length
    ? problemTable(contest.problems)
    : empty(t('The problems are secret until the start')),
  contest.state !== 'upcoming' &&
  section(
    t('Standings'),
    h(
      'div.stack',
      freezeNotice(page.frozen_at, visit),
      page.standings.length ? standingsTable(page, visit.me) : empty(t('Nobody has scored yet')),
      tieNote(page.standings),
      pager(page.next),
    ),
  ),
];

/** @param {Visit} visit @returns {Promise<View>} */
export async function contestView(visit) {
  const content = await polled(visit.signal, 15, () => load(visit), (data) => draw(data, visit));
  return { title: visit.operands[0], content };
}
