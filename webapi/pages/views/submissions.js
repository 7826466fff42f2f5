/* Lists of submissions: one's own or, for staff, their students'. */
import { get, path } from '../server/api.js';
import { h } from '../dom.js';
import * as format from '../format.js';
import { field, form, select } from '../forms.js';
import { t } from '../i18n.js';
import { polled } from '../server/live.js';
import {
  go,
  pager,
  problemHref,
  problemLink,
  submissionLink,
  varied,
} from '../server/navigation.js';
import { isStaff } from '../server/session.js';
import {
  badge,
  empty,
  modeName,
  table,
  userName,
  verdictBadge,
  verdictName,
  VERDICTS,
  when,
} from '../widgets.js';

/** @typedef {import('../widgets.js').Column<SubmissionSummary>} Column */

/** @param {SubmissionSummary} submission */
const state = ({ verdict, status, held, disqualified }) =>
  h(
    'span.badges',
    verdictBadge(status === 'done' && verdict ? verdict : status),
    held && badge('warn', t('Held')),
    disqualified && badge('bad', t('Disqualified'), disqualified),
  );

/** @param {boolean} withUser @returns {(Column | false)[]} */
export const submissionColumns = (withUser) => [
  { head: '#', cell: (row) => submissionLink(row.id) },
  { head: t('Verdict'), cell: state },
  { head: t('Score'), kind: 'num.strong', cell: (row) => format.score(row.score) },
  { head: t('Problem'), cell: (row) => problemLink(row.problem) },
  withUser && { head: t('User'), cell: (row) => userName(row.user) },
  { head: t('Language'), kind: 'wide', cell: (row) => format.language(row.language) },
  { head: t('Device'), kind: 'mono.wide', cell: (row) => row.device },
  { head: t('Mode'), kind: 'wide', cell: (row) => modeName(row.mode) },
  { head: t('Submitted'), kind: 'num.dim.wide', cell: (row) => when(row.submitted_at) },
];

/** Tick boxes, of which the last two ticked count, and the button that compares them. */
function pairPicker() {
  /** @type {string[]} */
  let ticked = [];
  const button = h(
    'button',
    { type: 'button', disabled: true, onclick: compare },
    t('Diff the two ticked'),
  );
  function compare() {
    const [older, newer] = [...ticked].sort((a, b) => Number(a) - Number(b));
    go(path`#/submissions/${older}/diff/${newer}`);
  }
  /** @param {{target: HTMLInputElement}} event */
  function onchange({ target }) {
    ticked = target.checked
      ? [...ticked, target.value].slice(-2)
      : ticked.filter((id) => id !== target.value);
    for (const box of target.closest('table')?.querySelectorAll('input') ?? []) {
      box.checked = ticked.includes(box.value);
    }
    button.disabled = ticked.length < 2;
  }
  /** @type {Column} */
  const column = {
    head: h('span.unseen', t('Diff')),
    kind: 'tick',
    cell: ({ id }) =>
      h('input', {
        type: 'checkbox',
        value: id,
        checked: ticked.includes(id),
        'aria-label': `#${id}`,
        onchange,
      }),
  };
  return { button, column };
}

/** @param {string} name @param {string[][]} options @param {URLSearchParams} query */
const filter = (name, options, query) =>
  select(
    name,
    [['', t('All')], ...options],
    query.get(name),
    (value) => go(varied({ [name]: value })),
  );

/** @param {URLSearchParams} query */
function nothingFound(query) {
  const problem = query.get('problem');
  if (query.has('verdict') || query.has('user')) {
    return empty(
      t('No submission matches'),
      null,
      h('a.button', { href: '#/submissions' }, t('Show all')),
    );
  }
  return empty(
    t('No submissions yet'),
    t('Every problem has a starter that passes, to begin from.'),
    problem
      ? h('a.button.primary', { href: problemHref(problem, 'submit') }, t('Submit a kernel'))
      : h('a.button.primary', { href: '#/' }, t('Go to the problems')),
  );
}

/** @param {Visit} visit @returns {Promise<View>} */
export async function submissionsView({ query, signal, me }) {
  const everyone = isStaff(me);
  const title = everyone ? t('Submissions') : t('My submissions');
  const picker = pairPicker();
  const wanted = Object.fromEntries(
    ['problem', 'verdict', 'user', 'cursor'].map((key) => [key, query.get(key)]),
  );
  /** @param {Paged<'submissions', SubmissionSummary>} page */
  const draw = ({ submissions, next }) => [
    submissions.length
      ? table([picker.column, ...submissionColumns(everyone)], submissions)
      : nothingFound(query),
    pager(next),
  ];
  /** @type {[{problems: ProblemSummary[]}, HTMLElement]} */
  const [{ problems }, list] = await Promise.all([
    get('/problems'),
    polled(signal, 5, () => get('/submissions', { ...wanted, limit: 50 }), draw),
  ]);
  return {
    title,
    content: h(
      'div.stack',
      h('div.title', h('h1', title), picker.button),
      form(
        'row controls',
        (values) => go(varied(values)),
        field(t('Problem'), filter('problem', problems.map(({ name }) => [name, name]), query)),
        field(
          t('Verdict'),
          filter('verdict', Object.keys(VERDICTS).map((name) => [name, verdictName(name)]), query),
        ),
        everyone &&
          field(t('User'), h('input', { name: 'user', type: 'search', value: query.get('user') })),
      ),
      list,
    ),
  };
}
