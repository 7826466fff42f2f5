/* Two submissions: what changed in the times, and in the source. */
import { getFile, path } from '../server/api.js';
import { decode } from '../code.js';
import { h } from '../dom.js';
import * as format from '../format.js';
import { t } from '../i18n.js';
import { problemLink, submissionLink } from '../server/navigation.js';
import { badge, section, table, verdictBadge, when } from '../widgets.js';
import { showDiff } from './diff.js';
import { getSubmission } from './submission.js';

/** @typedef {{before: CaseReport, after: CaseReport}} Pair */

/** @param {Pair} pair */
function change({ before, after }) {
  const ratio = Number(after.time_us) / Number(before.time_us);
  const text = `${ratio < 1 ? '−' : '+'}${format.percent(Math.abs(ratio - 1))}`;
  const [old, fresh] = [before.ci_us, after.ci_us];
  if (!old || !fresh || (old[0] <= fresh[1] && fresh[0] <= old[1])) {
    return badge('plain', `${text} · ${t('within noise')}`);
  }
  return badge(ratio < 1 ? 'good' : 'bad', text);
}

/** @param {Submission} a @param {Submission} b */
function times(a, b) {
  if (a.problem !== b.problem || a.report?.device_model !== b.report?.device_model) return null;
  const pairs = (a.report?.cases ?? []).flatMap((before) => {
    const after = b.report?.cases.find(({ name }) => name === before.name);
    return before.time_us && after?.time_us ? [{ before, after }] : [];
  });
  return pairs.length > 0 && section(
    t('Timed cases'),
    h(
      'div.stack',
      table([
        { head: t('Case'), kind: 'mono', cell: (pair) => pair.before.name },
        {
          head: `#${a.id}, µs`,
          kind: 'num',
          cell: (pair) => format.microseconds(pair.before.time_us),
        },
        {
          head: `#${b.id}, µs`,
          kind: 'num',
          cell: (pair) => format.microseconds(pair.after.time_us),
        },
        { head: t('Change'), kind: 'num', cell: change },
      ], pairs),
      h(
        'p.dim',
        t('These were timed in separate jobs. For a small difference, kjudge compare times both in alternation.'),
      ),
    ),
  );
}

/** @param {Submission} submission @param {string} name */
const textOf = async (
  { id, files },
  name,
) => (files.includes(name) ? decode(await getFile(id, name)) : '');

/**
 * Files pair up by name, except that two lone files always do.
 * @param {Submission} a
 * @param {Submission} b
 */
function diffs(a, b) {
  const names = a.files.length === 1 && b.files.length === 1
    ? [[a.files[0], b.files[0]]]
    : [...new Set([...a.files, ...b.files])].map((name) => [name, name]);
  return Promise.all(names.map(async ([old, fresh]) => {
    const [before, after] = await Promise.all([textOf(a, old), textOf(b, fresh)]);
    return showDiff(old === fresh ? old : `${old} → ${fresh}`, before, after);
  }));
}

/** @param {Visit} visit @returns {Promise<View>} */
export async function compareView({ operands }) {
  const [a, b] = await Promise.all(operands.map(getSubmission));
  const title = t('From #{a} to #{b}', { a: a.id, b: b.id });
  return {
    title,
    content: h(
      'div.stack',
      h(
        'div.title',
        h('h1', title),
        h('a.button', { href: path`#/submissions/${b.id}/diff/${a.id}` }, t('Swap')),
      ),
      table([
        { head: '#', cell: (row) => submissionLink(row.id) },
        { head: t('Verdict'), cell: (row) => verdictBadge(row.verdict ?? row.status) },
        { head: t('Score'), kind: 'num.strong', cell: (row) => format.score(row.score) },
        { head: t('Problem'), kind: 'wide', cell: (row) => problemLink(row.problem) },
        { head: t('Device'), kind: 'mono.wide', cell: (row) => row.device },
        { head: t('Submitted'), kind: 'num.dim', cell: (row) => when(row.submitted_at) },
      ], [a, b]),
      times(a, b),
      section(t('Source'), h('div.stack', await diffs(a, b))),
    ),
  };
}
