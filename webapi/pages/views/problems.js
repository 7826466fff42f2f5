/* The list of problems, and each one's statement and cases. */
import { get, path, withQuery } from '../server/api.js';
import { snippet } from '../code.js';
import { download, fill, h } from '../dom.js';
import * as format from '../format.js';
import { field } from '../forms.js';
import { locale, named, t } from '../i18n.js';
import { choices, problemHref, varied } from '../server/navigation.js';
import { copyable, empty, notice, section, table, userName } from '../widgets.js';
import { typeset } from './formulas.js';
import { deviceSwitch, timedPools } from './pools.js';

/** The server renders statements with raw HTML left out. Nothing else is ever parsed as markup. */
const trusted = typeof trustedTypes === 'object'
  ? trustedTypes.createPolicy('statement', { createHTML: (html) => html })
  : null;

/** @param {ProblemSummary} problem */
const titleOf = (problem) => (problem.translations[locale()] ?? problem).title;

/** @param {string} name @returns {Promise<Problem>} */
export const getProblem = (name) => get(path`/problems/${name}`);

/**
 * With each starter in the form for the server's first device that runs its language.
 * @param {string} name
 * @returns {Promise<[Problem, Device[]]>}
 */
export async function getProblemAndDevices(name) {
  /** @type {[Problem, {devices: Device[]}]} */
  const [problem, { devices }] = await Promise.all([getProblem(name), get('/devices')]);
  for (const [language, starter] of Object.entries(problem.starters)) {
    const kind = devices.find((each) => each.languages.includes(language))?.device.split(':')[0];
    problem.starters[language] = starter.devices?.[kind ?? ''] ?? starter;
  }
  return [problem, devices];
}

/**
 * The name that `kjudge init` would give it.
 * @param {Problem} problem
 * @param {string} language
 */
export const starterName = ({ name, starters }, language) =>
  name + starters[language].file.replace(/^[^.]*/, '');

/**
 * The heading and tabs that a problem's views share.
 * @param {Problem} problem
 * @param {string} present the tab
 * @param {...Child} content
 * @returns {View}
 */
export function problemFrame(problem, present, ...content) {
  const tabs = [['', t('Statement')], ['cases', t('Cases')], ['submit', t('Submit')], [
    'board',
    t('Board'),
  ]];
  const { name } = problem;
  /** @type {[string, string, boolean][]} */
  const links = tabs.map(([tab, text]) => [problemHref(name, tab), text, tab === present]);
  links.push([withQuery('#/submissions', { problem: name }), t('Submissions'), false]);
  return {
    title: `${name} · ${links.find((link) => link[2])?.[1]}`,
    content: h(
      'div.stack',
      h('div.title', h('h1', titleOf(problem)), h('span.mono.dim', name)),
      choices('tabs', t('Problem'), links),
      content,
    ),
  };
}

/** More rows than this wait behind a button. */
const FIRST_ROWS = 100;

/**
 * @param {ProblemSummary[]} problems
 * @param {Map<string, Leader>} leaders
 * @param {string | undefined} device
 */
const problemTable = (problems, leaders, device) =>
  table([
    {
      head: t('Problem'),
      kind: 'rest.roomy',
      cell: (problem) => [
        h('a.strong', { href: problemHref(problem.name) }, titleOf(problem)),
        h('div.mono.dim', problem.name),
      ],
    },
    {
      head: t('Leader'),
      kind: 'wide',
      cell: ({ name }) => {
        const user = leaders.get(name)?.entry.user;
        return user ? userName(user) : format.NOTHING;
      },
    },
    {
      head: t('Best score'),
      kind: 'num.strong',
      cell: ({ name }) => format.score(leaders.get(name)?.entry.score),
    },
    {
      head: t('Entries'),
      kind: 'num',
      cell: ({ name }) =>
        device &&
        h('a', { href: problemHref(name, 'board', { device }) }, leaders.get(name)?.total ?? 0),
    },
  ], problems);

/**
 * The problems whose name or title has every word typed. The words stay in the address.
 * @param {ProblemSummary[]} problems
 * @param {string} typed
 * @param {(shown: ProblemSummary[]) => Child} draw
 */
function searchable(problems, typed, draw) {
  const results = h('div.stack');
  const input = h('input', { type: 'search', value: typed, oninput: search });
  /** @param {number} limit */
  function show(limit) {
    const words = input.value.toLowerCase().split(/\s+/);
    const found = problems.filter((problem) => {
      const text = `${problem.name} ${problem.title} ${titleOf(problem)}`.toLowerCase();
      return words.every((word) => text.includes(word));
    });
    const more = t('Show all {n}', { n: found.length });
    fill(
      results,
      found.length ? draw(found.slice(0, limit)) : empty(t('No problem matches')),
      found.length > limit && h('div.row', h('button', { onclick: () => show(Infinity) }, more)),
    );
  }
  function search() {
    history.replaceState(null, '', varied({ search: input.value }));
    show(FIRST_ROWS);
  }
  show(FIRST_ROWS);
  return [(problems.length > 10 || typed !== '') && field(t('Search problems'), input), results];
}

/** @param {Visit} visit @returns {Promise<View>} */
export async function problemsView({ query }) {
  /** @type {[{problems: ProblemSummary[]}, {contests: Contest[]}, {devices: Device[]}]} */
  const [{ problems }, { contests }, { devices }] = await Promise.all([
    get('/problems'),
    get('/contests'),
    get('/devices'),
  ]);
  const pools = timedPools(devices);
  const device = (pools.find(({ name }) => name === query.get('device')) ?? pools[0])?.name;
  /** @type {Leader[]} */
  const firsts = device ? await get('/leaders', { device }).then((r) => r.leaders, () => []) : [];
  const leaders = new Map(firsts.map((leader) => [leader.problem, leader]));
  return {
    title: t('Problems'),
    content: h(
      'div.stack',
      h(
        'div.title',
        h('h1', t('Problems')),
        pools.length > 1 && h('div.row', deviceSwitch(pools, device)),
      ),
      h(
        'p.dim',
        t('Write a kernel that is right, then make it fast. It scores 50 at the baseline and 100 at the hardware’s bound.'),
      ),
      contests.filter((contest) => contest.state === 'running').map((contest) =>
        notice(
          'info',
          h('a', { href: path`#/contests/${contest.name}` }, contest.title),
          ' · ',
          t('Ends {time}', { time: format.moment(contest.your_ends_at) }),
        )
      ),
      problems.length
        ? searchable(
          problems,
          query.get('search') ?? '',
          (shown) => problemTable(shown, leaders, device),
        )
        : empty(t('No problems yet'), t('A contest’s problems may be secret until it starts.')),
    ),
  };
}

/** @param {Problem} problem */
function statement(problem) {
  const translation = problem.translations[locale()];
  const html = (translation ?? problem).statement_html;
  // A template's content is inert, so that images can be dropped before they are asked for.
  const template = h('template');
  // eslint-disable-next-line no-restricted-properties
  template.innerHTML = trusted?.createHTML(html) ?? html;
  const { content } = template;
  if (content.firstElementChild?.tagName === 'H1') content.firstElementChild.remove();
  for (const image of content.querySelectorAll('img')) image.replaceWith(image.alt);
  for (const grid of content.querySelectorAll('table')) {
    grid.replaceWith(h('div.table', grid.cloneNode(true)));
  }
  for (const code of content.querySelectorAll('pre > code[class]')) {
    fill(
      code,
      snippet(code.textContent ?? '', code.className === 'language-python' ? '.py' : '.c'),
    );
  }
  typeset(content);
  return h('article.prose', { lang: translation ? null : 'en' }, content);
}

/** @param {Problem} problem */
function starterList(problem) {
  const languages = Object.keys(problem.starters);
  return languages.length > 0 &&
    section(
      t('Starters'),
      h(
        'ul.plain',
        languages.map((language) =>
          h(
            'li.row.apart',
            h(
              'a',
              { href: problemHref(problem.name, 'submit', { starter: language }) },
              format.language(language),
            ),
            h('button.small', {
              onclick: () =>
                download(starterName(problem, language), problem.starters[language].source),
            }, t('Download')),
          )
        ),
      ),
    );
}

/** @param {Visit} visit */
export async function statementView({ operands: [name] }) {
  const [problem] = await getProblemAndDevices(name);
  return problemFrame(
    problem,
    '',
    h(
      'div.columns',
      statement(problem),
      h(
        'aside.panel.stack',
        h('a.button.primary', { href: problemHref(name, 'submit') }, t('Submit a kernel')),
        starterList(problem),
        section(t('From a terminal'), copyable(`kjudge init ${name}`)),
      ),
    ),
  );
}

/** @param {PublicCase[]} cases */
function caseTable(cases) {
  const keys = [...new Set(cases.flatMap((entry) => Object.keys(entry.values)))];
  /** @type {import('../widgets.js').Column<PublicCase>[]} */
  const values = keys.map((key) => ({
    head: h('span.mono', key),
    kind: 'num',
    cell: (c) => c.values[key] ?? format.NOTHING,
  }));
  /** @param {PublicCase} entry */
  const allowed = (
    { tolerance: { atol, rtol, rule } },
  ) => (rule === 'either' ? `max(${atol}, ${rtol}·|x|)` : `${atol} + ${rtol}·|x|`);
  return table([
    { head: t('Case'), kind: 'mono', cell: (entry) => entry.name },
    ...values,
    { head: t('Error allowed'), kind: 'num', hint: t('x is the expected value'), cell: allowed },
    { head: t('Timed calls'), kind: 'num', cell: (entry) => entry.calls || format.NOTHING },
  ], cases);
}

/** @param {Visit} visit */
export async function casesView({ operands: [name], query }) {
  const problem = await getProblem(name);
  const names = Object.keys(problem.suites);
  if (!names.length) {
    const reason = t('This problem’s own code makes its cases, and each report lists them.');
    return problemFrame(problem, 'cases', h('p.dim', reason));
  }
  const chosen = names.find((suite) => suite === query.get('suite')) ?? names[0];
  const { cases, hidden_cases: hidden } = problem.suites[chosen];
  return problemFrame(
    problem,
    'cases',
    h(
      'div.row',
      h('span.dim', t('Suite')),
      choices(
        'segments',
        t('Suite'),
        names.map((suite) => [varied({ suite }), suite, suite === chosen]),
      ),
    ),
    caseTable(cases),
    hidden > 0 && h('p.dim', t('Hidden cases in a ranked run: {n}', { n: hidden })),
    section(
      t('Signature'),
      h(
        'div.stack',
        h('pre.log.wrap', snippet(problem.signature, '.c')),
        table([
          { head: t('Argument'), kind: 'mono', cell: (argument) => argument.name },
          {
            head: t('Type'),
            kind: 'mono',
            cell: (argument) => argument.type,
          },
          {
            head: t('Kind'),
            cell: ({ role }) => named({ input: 'Input', output: 'Output', scalar: 'Scalar' }, role),
          },
          {
            head: t('Shape'),
            kind: 'mono.rest',
            cell: ({ shape }) => shape.length > 0 && `(${shape.join(', ')})`,
          },
        ], problem.arguments),
      ),
    ),
  );
}
