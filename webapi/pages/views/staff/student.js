/* One student's history: their deadlines, and what they have submitted. */
import { get, path } from '../../server/api.js';
import { h } from '../../dom.js';
import { t } from '../../i18n.js';
import { pager } from '../../server/navigation.js';
import { empty, facts, section, table, userName, when } from '../../widgets.js';
import { submissionColumns } from '../submissions.js';
import { extensionControls, getExtensions } from './extensions.js';
import { staffFrame } from './frame.js';
import { staffedContests } from './overview.js';

/** @param {User} user @param {Contest[]} contests */
async function deadlines(user, contests) {
  const classes = user.classes.filter(({ assistant }) => !assistant).map(({ name }) => name);
  const theirs = contests.filter((contest) => !contest.class || classes.includes(contest.class));
  const rows = await Promise.all(
    theirs.map(async (contest) => ({
      contest,
      deadline: (await getExtensions(contest)).get(user.name),
    })),
  );
  return rows.length > 0 && section(
    t('Contests'),
    table([
      {
        head: t('Contest'),
        kind: 'rest.strong',
        cell: ({ contest }) =>
          h('a', { href: path`#/admin/contests/${contest.name}` }, contest.title),
      },
      { head: t('Ends'), kind: 'wide', cell: ({ contest }) => when(contest.ends_at) },
      {
        head: t('Extension'),
        kind: 'num',
        cell: ({ contest, deadline }) => extensionControls(contest, user.name, deadline),
      },
    ], rows),
  );
}

/** @param {Visit} visit */
export async function studentView({ operands: [name], query, me }) {
  /** @type {[User, Contest[]]} */
  const [user, contests] = await Promise.all([get(path`/users/${name}`), staffedContests(me)]);
  /** @type {[Paged<'submissions', SubmissionSummary>, Child]} */
  const [{ submissions, next }, contestSection] = await Promise.all([
    get('/submissions', { user: user.name, cursor: query.get('cursor') }),
    deadlines(user, contests),
  ]);
  const { content } = staffFrame(
    me,
    '',
    h('div.title', h('h2', userName(user.name))),
    facts([
      [t('Full name'), user.full_name && h('bdi', user.full_name)],
      [t('Email'), user.email],
      [t('Class'), user.classes.map((each) => each.name).join(', ')],
      [t('Team'), user.team],
      [t('Disqualified'), user.disqualified],
    ]),
    contestSection,
    section(
      t('Submissions'),
      submissions.length
        ? table(submissionColumns(false), submissions)
        : empty(t('No submissions yet')),
    ),
    pager(next),
  );
  return { title: user.name, content };
}
