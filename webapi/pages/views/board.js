/* A problem's board. */
import { get, getAll, path } from '../server/api.js';
import { h } from '../dom.js';
import * as format from '../format.js';
import { select } from '../forms.js';
import { t } from '../i18n.js';
import { polled } from '../server/live.js';
import { go, pager, problemHref, varied } from '../server/navigation.js';
import { isOrganiser, listedName, mayOpen } from '../server/session.js';
import { empty, facts, notice, section, table, userName, when } from '../widgets.js';
import { scoreHistory } from './history.js';
import { deviceSwitch, poolName, timedPools } from './pools.js';
import { getProblem, problemFrame } from './problems.js';

/** @param {{rank: number, tied: boolean}} row */
export const rankCell = (
  { rank, tied },
) => [
  h('span.tie', { title: tied && t('Tied within noise with the row above') }, tied && '≈'),
  rank,
];

/** @param {{tied: boolean}[]} rows */
export const tieNote = (rows) =>
  rows.some(({ tied }) => tied) && h('p.dim', `≈ ${t('Tied within noise with the row above')}`);

/** @param {string | null} frozenAt @param {Visit} visit */
export function freezeNotice(frozenAt, { me, query }) {
  if (isOrganiser(me) && query.has('live')) {
    return notice(
      'info',
      t('You see past any freeze.'),
      ' ',
      h('a', { href: varied({ live: null }) }, t('See what contestants see')),
    );
  }
  return frozenAt &&
    notice(
      'warn',
      t('Frozen: submissions since {time} are not shown.', { time: format.moment(frozenAt) }),
      isOrganiser(me) && [' ', h('a', { href: varied({ live: true }) }, t('See past the freeze'))],
    );
}

/**
 * A score that links to its submission, for those who may open that.
 * @param {User | null} me
 * @param {{user: string, submission: string, score: number}} entry
 */
export const scoreLink = (
  me,
  { user, submission, score },
) => (mayOpen(me, user)
  ? h('a', { href: path`#/submissions/${submission}` }, format.score(score))
  : format.score(score));

/**
 * A column for each timed case, with the fastest on the page in bold.
 * @param {BoardEntry[]} entries
 */
function caseColumns(entries) {
  const names = (entries[0].cases ?? []).filter((entry) => entry.time_us).map(({ name }) => name);
  return names.map((name) => {
    /** @param {BoardEntry} entry */
    const find = (entry) => entry.cases?.find((other) => other.name === name);
    const fastest = Math.min(...entries.map((entry) => find(entry)?.time_us ?? Infinity));
    /** @param {BoardEntry} entry */
    function cell(entry) {
      const { time_us: time, ci_us: range } = find(entry) ?? {};
      return [
        h(time === fastest ? 'strong.fine' : 'span', format.microseconds(time)),
        range && time &&
        h(
          names.length > 3 ? 'small.dim.below' : 'small.dim.spread',
          { title: `${t('95% interval')} ${format.interval(range)} µs` },
          `±${format.percent((range[1] - range[0]) / 2 / time)}`,
        ),
      ];
    }
    return { head: [h('span.mono', name), ', µs'], kind: 'num', cell };
  });
}

/** @param {BoardEntry[]} entries @param {User | null} me */
const entryTable = (entries, me) =>
  table(
    [
      { head: t('Rank'), kind: 'num.tick', cell: rankCell },
      {
        head: t('User'),
        cell: (
          { user, team },
        ) => [userName(user), team && h('small.dim.wide', ' ', userName(team))],
      },
      { head: t('Score'), kind: 'num.strong', cell: (entry) => scoreLink(me, entry) },
      {
        head: t('95% interval'),
        kind: 'num.dim.wide',
        cell: ({ score_ci: range }) => range?.map((end) => end.toFixed(1)).join('–'),
      },
      ...caseColumns(entries),
      { head: t('Language'), cell: (entry) => format.language(entry.language) },
      { head: t('Submitted'), kind: 'num.dim', cell: (entry) => when(entry.submitted_at) },
    ],
    entries,
    (entry) => entry.user === listedName(me),
  );

/** @param {string} name @param {Query} which @param {Visit} visit */
async function load(name, which, { me, query }) {
  const route = path`/problems/${name}`;
  /** @type {[Board, HistoryPoint[], HistoryPoint[], Board | null]} */
  const [board, best, own, mine] = await Promise.all([
    get(`${route}/leaderboard`, { ...which, cases: true, limit: 100, cursor: query.get('cursor') }),
    getAll(`${route}/history`, 'points', which),
    me ? getAll(`${route}/history`, 'points', { ...which, user: me.name }) : [],
    me && get(`${route}/leaderboard`, { ...which, user: me.name }),
  ]);
  return { board, best, own, mine: mine?.entries[0] };
}

/** @param {string} name @param {Awaited<ReturnType<load>>} data @param {Visit} visit */
function draw(name, { board, best, own, mine }, visit) {
  const { entries, peaks } = board;
  const submit = h('a.button.primary', {
    href: problemHref(name, 'submit', { device: board.device }),
  }, t('Submit a kernel'));
  return [
    freezeNotice(board.frozen_at, visit),
    facts([
      [t('Device'), board.device_model],
      [t('Suite'), board.suite],
      [
        t('Peaks'),
        peaks && `${format.bandwidth(peaks.gb_per_s)}, ${format.arithmeticRate(peaks.gflops)}`,
      ],
      [t('Entries'), board.total],
      [t('Your rank'), mine?.rank],
      [t('Your best'), mine && scoreLink(visit.me, mine)],
    ]),
    entries.length ? entryTable(entries, visit.me) : empty(
      t('Nobody is on this board yet'),
      t('The first accepted ranked submission takes first place.'),
      submit,
    ),
    tieNote(entries),
    pager(board.next),
    best.length > 0 && section(t('Score over time'), h('div.panel', scoreHistory(best, own))),
  ];
}

/**
 * A changed problem or timing method starts a new board, and the old ones stay.
 * @param {BoardSummary[]} boards
 * @param {string | null} chosen
 */
function archive(boards, chosen) {
  const options = boards.map((
    board,
  ) => [
    board.id,
    [board.device_model, board.suite, board.timing_method, board.problem_version.slice(0, 7)].join(
      ' · ',
    ),
  ]);
  return h(
    'label.row',
    h('span.dim', t('Version')),
    select(
      'board',
      [['', t('Current')], ...options],
      chosen,
      (board) => go(varied({ board, device: null })),
    ),
  );
}

/** @param {Visit} visit */
export async function boardView(visit) {
  const { operands: [name], query, signal } = visit;
  /** @type {[Problem, {devices: Device[]}, BoardSummary[]]} */
  const [problem, { devices }, boards] = await Promise.all([
    getProblem(name),
    get('/devices'),
    getAll(path`/problems/${name}/boards`, 'boards'),
  ]);
  const pools = timedPools(devices);
  const board = query.get('board');
  const asked = query.get('device');
  const device = board ? null : poolName(devices, asked) ?? asked ?? pools[0]?.name;
  if (!board && !pools.some((pool) => pool.name === device)) {
    return problemFrame(
      problem,
      'board',
      empty(
        t('This device has no board'),
        t('Only a device that keeps time has one.'),
        pools.length > 0 && h('a.button', { href: problemHref(name, 'board') }, pools[0].name),
      ),
    );
  }
  const which = { board, device, live: isOrganiser(visit.me) && query.has('live') };
  const hasOlder = boards.length > pools.length ||
    boards.some((other) => other.problem_version !== problem.version);
  return problemFrame(
    problem,
    'board',
    h(
      'div.row.apart',
      deviceSwitch(pools, device),
      (board || hasOlder) && archive(boards, board),
    ),
    await polled(signal, 15, () => load(name, which, visit), (data) => draw(name, data, visit)),
  );
}
