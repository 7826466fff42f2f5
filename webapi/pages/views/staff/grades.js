/* A contest for its staff: grades, extensions and exports. */
import { get, path, request, withQuery } from '../../server/api.js';
import { download, h } from '../../dom.js';
import * as format from '../../format.js';
import { action, field, form, select } from '../../forms.js';
import { t } from '../../i18n.js';
import { badge, empty, notice, table, userName } from '../../widgets.js';
import { contestFacts, stateBadge } from '../contests.js';
import { extensionControls, getExtensions } from './extensions.js';
import { staffFrame, studentLink } from './frame.js';

/** @param {string} name of the file @param {string} route @param {Query} query */
const save = async (name, route, query) =>
  download(name, await (await request(withQuery(route, query))).blob());

/** @param {Contest} contest */
const exportForm = ({ name }) =>
  form(
    'row',
    (values) => save(`${name}-grades.csv`, path`/contests/${name}/grades`, values),
    field(
      t('Format'),
      select('format', [['csv', 'CSV'], ['canvas', 'Canvas'], ['moodle', 'Moodle'], [
        'blackboard',
        'Blackboard',
      ]]),
    ),
    h('button.primary', t('Download grades')),
    action(t('Download sources'), () => save(`${name}.tar.gz`, '/sources', { contest: name })),
    h('a.button', { href: path`#/admin/contests/${name}/similar` }, t('Look for copies')),
  );

/** @param {Contest} contest @param {Grade[]} grades @param {Map<string, string>} extensions */
function gradeTable(contest, grades, extensions) {
  /** @type {import('../../widgets.js').Column<Grade>[]} */
  const scores = contest.problems.map(({ problem }, i) => ({
    head: h('span.mono', problem),
    kind: 'num.wide',
    cell: (row) => format.score(row.scores[i]),
  }));
  return table([
    {
      head: t('User'),
      cell: (row) =>
        h(
          'span.badges',
          studentLink(row.name),
          row.unsettled > 0 && badge('warn', t('Unsettled')),
          row.disqualified && badge('bad', t('Disqualified'), row.disqualified),
        ),
    },
    { head: t('Full name'), kind: 'wide', cell: (row) => row.full_name && userName(row.full_name) },
    { head: t('Total'), kind: 'num.strong', cell: (row) => format.score(row.total) },
    ...scores,
    {
      head: t('Extension'),
      kind: 'num',
      cell: ({ name }) => extensionControls(contest, name, extensions.get(name)),
    },
  ], grades);
}

/** @param {Visit} visit */
export async function gradesView({ operands: [name], me }) {
  /** @type {Contest} */
  const contest = await get(path`/contests/${name}`);
  /** @type {[{grades: Grade[]}, Map<string, string>]} */
  const [{ grades }, extensions] = await Promise.all([
    get(path`/contests/${name}/grades`),
    getExtensions(contest),
  ]);
  const { content } = staffFrame(
    me,
    '',
    h(
      'div.title',
      h('h2', contest.title),
      stateBadge(contest),
      h('a', { href: path`#/contests/${name}` }, t('Standings')),
    ),
    contestFacts(contest),
    exportForm(contest),
    grades.some((row) => row.unsettled) &&
      notice(
        'warn',
        t('An unsettled grade may yet change: a submission is waiting, is held, could not be run, or ran on another device or version.'),
      ),
    grades.length
      ? gradeTable(contest, grades, extensions)
      : empty(t('Nobody is in this contest yet')),
  );
  return { title: contest.title, content };
}
