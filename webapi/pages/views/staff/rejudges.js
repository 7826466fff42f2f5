/* Judging again: starting, previewing, and applying or discarding. */
import { get, path, send } from '../../server/api.js';
import { h } from '../../dom.js';
import * as format from '../../format.js';
import { action, ask, field, form, select } from '../../forms.js';
import { named, t } from '../../i18n.js';
import { polled } from '../../server/live.js';
import { go, pager, problemLink, reload, submissionLink } from '../../server/navigation.js';
import {
  badge,
  bar,
  empty,
  facts,
  notice,
  table,
  userName,
  verdictBadge,
  verdictName,
  VERDICTS,
  when,
} from '../../widgets.js';
import { staffFrame } from './frame.js';
import { staffedContests } from './overview.js';

/** @param {Rejudge} rejudge */
const statusBadge = ({ status }) =>
  badge(
    { running: 'info', ready: 'warn', applied: 'good' }[status] ?? 'plain',
    named({
      running: 'Running',
      ready: 'Ready to apply',
      applied: 'Applied',
      discarded: 'Discarded',
    }, status),
  );

/** @param {Rejudge} rejudge */
const scope = ({ filter }) =>
  Object.entries(filter).filter(([key, value]) => value && key !== 'reason').map((pair) =>
    pair.join('=')
  ).join(' ');

/** @param {Rejudge} rejudge */
const advance = ({ done, total }) => bar(total ? done / total : 1, `${done} / ${total}`);

/** @param {Record<string, string>} values */
async function start(values) {
  const { id } = await send(
    'POST',
    '/rejudges',
    Object.fromEntries(Object.entries(values).filter(([, value]) => value)),
  );
  go(path`#/admin/rejudges/${id}`);
}

/** @param {ProblemSummary[]} problems @param {Device[]} devices @param {Contest[]} contests */
function startForm(problems, devices, contests) {
  /** @param {{name: string}[]} items */
  const anyOf = (items) => [['', t('All')], ...items.map(({ name }) => [name, name])];
  return form(
    'panel row controls',
    start,
    field(t('Contest'), select('contest', anyOf(contests))),
    field(t('Problem'), select('problem', anyOf(problems))),
    field(t('Device'), select('device', anyOf(devices))),
    field(
      t('Verdict'),
      select('verdict', [
        ['', t('All')],
        ...Object.keys(VERDICTS).map((name) => [name, verdictName(name)]),
      ]),
    ),
    field(t('User'), h('input', { name: 'user', autocomplete: 'off' })),
    field(t('Reason'), h('input', { name: 'reason' })),
    h('button.primary', t('Rejudge')),
  );
}

/** @param {Visit} visit */
export async function rejudgesView({ signal, query, me }) {
  /** @param {Paged<'rejudges', Rejudge>} page */
  const draw = ({ rejudges, next }) => [
    rejudges.length
      ? table([
        { head: '#', cell: ({ id }) => h('a', { href: path`#/admin/rejudges/${id}` }, `#${id}`) },
        { head: t('State'), cell: statusBadge },
        { head: t('Scope'), kind: 'mono.wrap', cell: scope },
        { head: t('Reason'), kind: 'wrap.wide', cell: (row) => row.reason },
        { head: t('Judged'), kind: 'num.wide', cell: advance },
        { head: t('Verdicts changed'), kind: 'num.wide', cell: (row) => row.verdicts_changed },
        { head: t('Created'), kind: 'num.dim.wide', cell: (row) => when(row.created_at) },
      ], rejudges)
      : empty(
        t('No rejudges yet'),
        t('A rejudge changes nothing until you have seen its results and applied it.'),
      ),
    pager(next),
  ];
  const [{ problems }, { devices }, contests, list] = await Promise.all([
    get('/problems'),
    get('/devices'),
    staffedContests(me),
    polled(signal, 3, () => get('/rejudges', { cursor: query.get('cursor') }), draw),
  ]);
  return staffFrame(me, 'rejudges', startForm(problems, devices, contests), list);
}

/** @param {Rejudge} rejudge */
function decisions({ id, status }) {
  /** @param {string} text @param {string} effect @param {string} verb @param {string} [classes] */
  const decide = (text, effect, verb, classes) =>
    action(text, () =>
      ask(text, h('p', effect), async () => {
        await send('POST', path`/rejudges/${id}/${verb}`);
        reload();
      }), classes);
  return h(
    'div.row',
    ['running', 'ready'].includes(status) &&
      decide(t('Discard'), t('The old results will stand.'), 'discard'),
    status === 'ready' &&
      decide(
        t('Apply'),
        t('The new results will stand, and the boards will follow them.'),
        'apply',
        'primary',
      ),
  );
}

/** @param {Outcome | null} outcome */
const outcomeCell = (
  outcome,
) => (outcome
  ? [
    verdictBadge(outcome.verdict),
    outcome.score !== null && ` ${format.score(outcome.score)}`,
    outcome.held && [' ', badge('warn', t('Held'))],
  ]
  : format.NOTHING);

/** @param {Change} change */
function scoreChange({ before, after }) {
  if (!after || (before.score ?? after.score) === null) return format.NOTHING;
  const points = (after.score ?? 0) - (before.score ?? 0);
  return `${points < 0 ? '−' : '+'}${format.score(Math.abs(points))}`;
}

/** @param {Visit} visit */
export async function rejudgeView({ operands: [id], signal, query, me }) {
  const route = path`/rejudges/${id}`;
  /** @param {[Rejudge, Paged<'changes', Change>]} data */
  const draw = ([rejudge, { changes, next }]) => [
    h(
      'div.title',
      h('h2', t('Rejudge #{id}', { id })),
      h('span.byline', statusBadge(rejudge)),
      decisions(rejudge),
    ),
    facts([
      [t('Scope'), h('span.mono', scope(rejudge))],
      [t('Reason'), rejudge.reason],
      [t('Judged'), advance(rejudge)],
      [t('Verdicts changed'), rejudge.verdicts_changed],
    ]),
    rejudge.failed > 0 &&
    notice(
      'warn',
      t('Judge errors: {n}. Those submissions keep their old results.', { n: rejudge.failed }),
    ),
    changes.length
      ? table(
        [
          { head: '#', cell: (change) => submissionLink(change.submission) },
          { head: t('User'), kind: 'wide', cell: (change) => userName(change.user) },
          { head: t('Problem'), kind: 'wide', cell: (change) => problemLink(change.problem) },
          { head: t('Before'), cell: (change) => outcomeCell(change.before) },
          { head: t('After'), cell: (change) => outcomeCell(change.after) },
          { head: t('Change'), kind: 'num.wide', cell: scoreChange },
        ],
        changes,
        ({ before, after }) =>
          after && (after.verdict !== before.verdict || after.held !== before.held),
      )
      : empty(t('No submission matches')),
    pager(next),
  ];
  const load = () =>
    Promise.all([get(route), get(`${route}/changes`, { cursor: query.get('cursor') })]);
  return staffFrame(me, 'rejudges', await polled(signal, 2, load, draw));
}
