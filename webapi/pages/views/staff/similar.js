/* Pairs of solutions that have code in common, and one pair side by side. */
import { get, getFile, path } from '../../server/api.js';
import { decode, listing } from '../../code.js';
import { h } from '../../dom.js';
import * as format from '../../format.js';
import { action } from '../../forms.js';
import { t } from '../../i18n.js';
import { reload, submissionLink, varied } from '../../server/navigation.js';
import { bar, empty, table, userName, when } from '../../widgets.js';
import { getSubmission } from '../submission.js';
import { staffFrame, studentLink } from './frame.js';

/**
 * The last search, so that going from pair to pair does not repeat it.
 * @type {{key: string, pairs: Pair[]} | null}
 */
let kept = null;

/** @param {string} contest @param {User | null} me */
async function getPairs(contest, me) {
  const key = `${contest}/${me?.name}`;
  if (kept?.key !== key) {
    kept = { key, pairs: (await get(path`/contests/${contest}/similar`)).pairs };
  }
  return kept.pairs;
}

function searchAgain() {
  kept = null;
  reload();
}

/** @param {Pair} pair */
const idOf = (pair) => pair.submissions.join('-');

/** @param {Pair[]} pairs */
const pairTable = (pairs) =>
  table([
    {
      head: t('Users'),
      kind: 'rest',
      cell: (pair) =>
        h(
          'a',
          { href: varied({ pair: idOf(pair) }) },
          userName(pair.users[0]),
          ' · ',
          userName(pair.users[1]),
        ),
    },
    { head: t('Problem'), kind: 'mono.wide', cell: (pair) => pair.problem },
    { head: t('Tokens in common'), kind: 'num.wide', cell: (pair) => pair.tokens },
    {
      head: t('Similarity'),
      kind: 'num',
      cell: (pair) => bar(pair.similarity, format.percent(pair.similarity)),
    },
  ], pairs);

/** @param {Pair} pair @param {number} side */
async function column({ users, submissions, lines }, side) {
  const id = submissions[side];
  const files = Object.entries(lines[side]).map(async ([name, ranges]) => [
    h('bdi.mono', name),
    listing(
      decode(await getFile(id, name)),
      name,
      (line) => ranges.some(([first, last]) => first <= line && line <= last),
    ),
  ]);
  const [{ submitted_at: time }, ...listings] = await Promise.all([getSubmission(id), ...files]);
  return h(
    'div.stack',
    h(
      'div.row',
      h('strong', studentLink(users[side])),
      submissionLink(id),
      h('span.dim', when(time)),
    ),
    listings,
  );
}

/** @param {HTMLElement} pair once it is in the page */
function scrollToSharedLines(pair) {
  for (const code of pair.querySelectorAll('.listing')) {
    const top = code.querySelector('mark')?.getBoundingClientRect().top;
    if (top) code.scrollTop += top - code.getBoundingClientRect().top - 40;
  }
}

/** @param {Pair} pair */
async function sideBySide(pair) {
  const columns = h('div.pair', await Promise.all([column(pair, 0), column(pair, 1)]));
  requestAnimationFrame(() => scrollToSharedLines(columns));
  const share = format.percent(pair.similarity);
  return [h('p', t('{share} similar. The lines in common are marked.', { share })), columns];
}

/** @param {Visit} visit */
export async function similarView({ operands: [name], query, me }) {
  const pairs = await getPairs(name, me);
  const chosen = pairs.find((pair) => idOf(pair) === query.get('pair'));
  const { content } = staffFrame(
    me,
    '',
    h(
      'div.title',
      h('h2', t('Similar solutions')),
      h('a', { href: path`#/admin/contests/${name}` }, name),
      chosen
        ? h('a.button', { href: varied({ pair: null }) }, t('All pairs'))
        : action(t('Search again'), searchAgain),
    ),
    chosen ? await sideBySide(chosen) : [
      h(
        'p.dim',
        t('Names, comments, layout and the starter’s code are ignored. Short kernels can be alike by chance, so read both before you conclude anything.'),
      ),
      pairs.length ? pairTable(pairs) : empty(t('No two solutions are alike')),
    ],
  );
  return { title: t('Similar solutions'), content };
}
