/* One submission: its result and its source. */
import { get, getFile, path, request, send } from '../server/api.js';
import { decode, listing } from '../code.js';
import { download, fill, h } from '../dom.js';
import * as format from '../format.js';
import { action, ask, explain, reasonField, tell } from '../forms.js';
import { t } from '../i18n.js';
import { follow } from '../server/live.js';
import {
  choices,
  go,
  problemHref,
  problemLink,
  reload,
  submissionLink,
  varied,
} from '../server/navigation.js';
import { showReport } from '../report.js';
import { isOrganiser, isStaff } from '../server/session.js';
import { notice, userName, verdictName, when } from '../widgets.js';
import { progressPanel } from './progress.js';

/** @param {string} id @returns {Promise<Submission>} */
export const getSubmission = (id) => get(path`/submissions/${id}`);

/** @param {string} id @param {{held?: boolean, disqualified?: string | null}} changes */
async function amend(id, changes) {
  await send('PATCH', path`/submissions/${id}`, changes);
  reload();
}

/**
 * An organiser's buttons.
 * @param {SubmissionSummary} submission
 */
export const rulings = ({ id, held, disqualified, score }) => [
  score !== null &&
  action(held ? t('Release') : t('Hold'), () => amend(id, { held: !held }), 'small'),
  disqualified
    ? action(t('Reinstate'), () => amend(id, { disqualified: null }), 'small')
    : action(t('Disqualify'), () =>
      ask(t('Disqualify'), reasonField(), ({ reason }) =>
        amend(id, { disqualified: reason })), 'small'),
];

/** @param {string} id */
async function rejudge(id) {
  const started = await send('POST', '/rejudges', { submission: id });
  go(path`#/admin/rejudges/${started.id}`);
}

/** @param {Submission} submission */
async function diffWithPrevious({ id, user, problem }) {
  // A cursor is opaque, so the list is searched from its start.
  let cursor = null;
  do {
    /** @type {Paged<'submissions', SubmissionSummary>} */
    const page = await get('/submissions', { user, problem, cursor });
    const earlier = page.submissions.find((other) => Number(other.id) < Number(id));
    if (earlier) return go(path`#/submissions/${earlier.id}/diff/${id}`);
    cursor = page.next;
  } while (cursor);
  throw new Error(t('This is the first submission to this problem.'));
}

/**
 * @param {Submission} submission
 * @param {'result' | 'source'} tab
 * @param {...Child} content
 */
function frame(submission, tab, ...content) {
  const { id, problem, user } = submission;
  const href = path`#/submissions/${id}`;
  return h(
    'div.stack',
    h(
      'div.title',
      h('h1', t('Submission #{id}', { id })),
      h(
        'span.dim.byline',
        problemLink(problem),
        ' · ',
        userName(user),
        ' · ',
        when(submission.submitted_at),
      ),
      h(
        'div.row',
        action(t('Diff with previous'), () => diffWithPrevious(submission)),
        h(
          'a.button',
          { href: problemHref(problem, 'submit', { from: id }) },
          t('Edit and resubmit'),
        ),
      ),
    ),
    choices('tabs', t('Submission'), [
      [href, t('Result'), tab === 'result'],
      [`${href}/source`, t('Source'), tab === 'source'],
      [
        problemHref(problem, 'board', {
          device: submission.report?.clock === 'none' ? null : submission.device,
        }),
        t('Board'),
        false,
      ],
    ]),
    content,
  );
}

/**
 * Filled in when the board arrives. The result is whole without it.
 * @param {Submission} submission
 */
function placeOnBoard({ id, problem, device, user }) {
  const holder = h('div');
  get(path`/problems/${problem}/leaderboard`, { device, user }).then(
    (/** @type {Board} */ { entries: [entry], total, frozen_at: frozen }) => {
      if (!entry || frozen) return;
      const place = h(
        'a',
        { href: problemHref(problem, 'board', { device }) },
        t('Rank {rank} of {total}', { rank: entry.rank, total }),
      );
      fill(
        holder,
        entry.submission === id ? notice('good', t('A personal best.'), ' ', place) : notice(
          'info',
          t('The best so far is {score}:', { score: format.score(entry.score) }),
          ' ',
          submissionLink(entry.submission),
          ' · ',
          place,
        ),
      );
    },
    () => holder.remove(),
  );
  return holder;
}

/** @param {Submission} submission @param {Report} report @param {Visit} visit */
function result(submission, report, { query, me }) {
  const { id, held, disqualified, same_as: twin, partial_score: partial } = submission;
  /** @param {string} name */
  const saveProfile = (name) =>
    request(path`/submissions/${id}/profile`)
      .then(async (reply) => download(name, await reply.blob()))
      .catch((error) => tell(t('Download'), notice('bad', explain(error))));
  return [
    disqualified && notice('bad', t('Disqualified: {reason}', { reason: disqualified })),
    held && notice('warn', t('Held: this result is off the board until an organiser releases it.')),
    twin &&
    notice(
      'info',
      t('The same bytes were judged before, so this shares the result of'),
      ' ',
      submissionLink(twin),
    ),
    partial && report.score === null
      ? notice(
        'info',
        t('In a contest with partial credit this earns {points}.', {
          points: format.score(partial),
        }),
      )
      : null,
    report.score !== null && !held && !disqualified && placeOnBoard(submission),
    showReport(report, {
      caseName: query.get('case'),
      onChoice: (name) => history.replaceState(null, '', varied({ case: name })),
      saveProfile: submission.has_profile ? saveProfile : undefined,
    }),
    isStaff(me) &&
    h(
      'div.row',
      h('a', { href: path`#/admin/users/${submission.user}` }, t('A student’s history')),
      isOrganiser(me) && rulings(submission),
      action(t('Rejudge'), () => rejudge(id), 'small'),
    ),
  ];
}

/** @param {Submission} submission */
const titleOf = ({ id, verdict, status }) => `#${id} ${verdictName(verdict ?? status)}`;

/** @param {Visit} visit @returns {Promise<View>} */
export async function resultView(visit) {
  const submission = await getSubmission(visit.operands[0]);
  const panel = progressPanel(submission.id);
  const body = h('div.stack', panel.element);
  const announcement = h('div.unseen', { role: 'status' });
  /** @param {Submission} state */
  function show(state) {
    if (state.status === 'done' && state.report) fill(body, result(state, state.report, visit));
    else panel.show(state);
  }
  /** @param {Submission} state */
  function update(state) {
    show(state);
    document.title = `${titleOf(state)} · kjudge`;
    if (announcement.textContent !== titleOf(state)) fill(announcement, titleOf(state));
  }
  show(submission);
  if (submission.status !== 'done') {
    follow(submission.id, visit.signal, update, panel.showOutage)
      .catch((error) => fill(body, notice('bad', explain(error))));
  }
  return { title: titleOf(submission), content: frame(submission, 'result', body, announcement) };
}

/** @param {Visit} visit @returns {Promise<View>} */
export async function sourceView({ operands: [id], query }) {
  const submission = await getSubmission(id);
  const name = submission.files.find((file) => file === query.get('file')) ?? submission.files[0];
  const bytes = await getFile(id, name);
  return {
    title: `#${id} ${name}`,
    content: frame(
      submission,
      'source',
      h(
        'div.row.apart',
        choices(
          'segments',
          t('Files'),
          submission.files.map((file) => [varied({ file }), h('bdi.mono', file), file === name]),
        ),
        h(
          'div.row',
          h('span.dim', format.bytes(bytes.length)),
          h(
            'button.small',
            { onclick: () => download(name.replace(/.*\//, ''), bytes) },
            t('Download'),
          ),
        ),
      ),
      listing(decode(bytes), name),
    ),
  };
}
