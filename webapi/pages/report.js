/* A report, as the result page and `kjudge run --html` both show it. */
import { analysis } from './analysis.js';
import { download, h } from './dom.js';
import * as format from './format.js';
import { t } from './i18n.js';
import { translated } from './messages.js';
import {
  copyable,
  facts,
  modeName,
  notice,
  section,
  table,
  verdictBadge,
  verdictName,
  verdictTone,
} from './widgets.js';

/**
 * @typedef {object} Options
 * @property {string | null} caseName the case to open on
 * @property {(name: string) => void} onChoice told when the reader chooses another
 * @property {(name: string) => void} [saveProfile] for a raw profile that the report does not hold
 */

/** @param {Report} report */
function whyNoScore({ verdict, mode, clock }) {
  if (verdict === 'judge_error') return t('The judge failed, not your kernel.');
  if (verdict === 'compiled') return t('It builds, but nothing on this host can run it.');
  if (verdict !== 'accepted') return null;
  if (clock === 'none') {
    return t('This device checks results but keeps no time, so there is no score.');
  }
  return mode === 'ranked' ? null : t('Only a ranked run is scored.');
}

/** @param {Report} report */
function headline(report) {
  const scored = typeof report.score === 'number';
  const reason = !scored && whyNoScore(report);
  return h(
    `div.panel.headline.${verdictTone(report.verdict)}`,
    h(
      'div.outcome',
      h('strong.verdict', verdictName(report.verdict)),
      reason && h('span.dim', reason),
      scored && h('span.dim', t('50 is the baseline, and 100 the hardware’s bound')),
    ),
    scored && h('strong.score', { title: t('Score') }, format.score(report.score)),
    facts([
      [t('Language'), report.language && format.language(report.language)],
      [
        t('Device'),
        [report.device_label ?? report.device, report.device_model].filter(Boolean).join(' · '),
      ],
      [t('Mode'), report.mode && modeName(report.mode)],
      [t('Suite'), report.suite],
      [t('Clock'), report.clock],
    ]),
  );
}

/** @param {Report} report */
function warnings(report) {
  return [
    report.message &&
    h(
      `pre.notice.${report.verdict === 'accepted' ? 'info' : verdictTone(report.verdict)}`,
      translated(report.message),
    ),
    report.replay &&
    h('div', h('p.dim', t('Repeat the failed case on the same inputs:')), copyable(report.replay)),
    report.sandboxed === false && notice('warn', t('This ran without the sandbox.')),
    report.notes?.map((note) => notice('info', translated(note))),
  ];
}

/** @param {CaseReport[]} cases */
function checkedCases(cases) {
  /**
   * A server says no more of a hidden case than that it passed, so those share a row.
   * @param {CaseReport} entry
   */
  const isBlank = ({ hidden, values, verdict }) => hidden && !values && verdict === 'accepted';
  const blank = cases.filter(isBlank);
  const untimed = cases.filter((entry) => !entry.time_us && !blank.slice(1).includes(entry));
  return untimed.length > 0 && section(
    t('Checked cases'),
    table([
      {
        head: t('Case'),
        kind: 'mono',
        cell: (entry) => (isBlank(entry) ? `${t('hidden')} × ${blank.length}` : entry.name),
      },
      { head: t('Verdict'), cell: (entry) => verdictBadge(entry.verdict) },
      {
        head: t('Sizes'),
        kind: 'mono.dim.rest',
        cell: (entry) =>
          entry.values
            ? [entry.hidden && `(${t('hidden')}) `, format.sizes(entry.values)]
            : format.NOTHING,
      },
    ], untimed),
  );
}

/** @param {Resources[]} kernels */
const resources = (kernels) =>
  section(
    t('From the compiler'),
    table([
      {
        head: t('Kernel'),
        kind: 'mono.wrap',
        cell: (row) => row.kernel,
      },
      { head: t('Registers'), kind: 'num', cell: (row) => format.fixed(row.registers, 0) },
      {
        head: t('Spills'),
        kind: 'num',
        cell: (row) => h(row.spill_bytes ? 'strong.alarm' : 'span', format.bytes(row.spill_bytes)),
      },
      { head: t('Shared memory'), kind: 'num', cell: (row) => format.bytes(row.shared_bytes) },
    ], kernels),
  );

/** @param {Profile} profile @param {Options['saveProfile']} saveFromServer */
function profileSection({ tool, summary, file_name: name, raw_base64: raw }, saveFromServer) {
  const save = raw
    ? () => download(name, Uint8Array.from(atob(raw), (byte) => byte.charCodeAt(0)))
    : saveFromServer && (() => saveFromServer(name));
  return section(
    t('Profile by {tool}', { tool }),
    h(
      'div.stack',
      h('pre.log', summary),
      save && h('div', h('button', { onclick: save }, t('Download {name}', { name }))),
    ),
  );
}

/** @param {string} title @param {string | undefined} text @param {boolean} open */
const log = (title, text, open) =>
  text && h('details', { open }, h('summary', title), h('pre.log', text));

/** @param {Report} report @param {Options} options */
export function showReport(report, { caseName, onChoice, saveProfile }) {
  const failed = report.verdict !== 'accepted';
  return h(
    'div.stack.report',
    headline(report),
    warnings(report),
    report.profile && profileSection(report.profile, saveProfile),
    analysis(report, caseName, onChoice),
    report.resources?.length ? resources(report.resources) : null,
    checkedCases(report.cases),
    log(
      t('Compiler’s output'),
      report.build_log,
      report.verdict === 'compile_error' && report.build_log !== report.message,
    ),
    log(t('Kernel’s output'), report.output, failed),
    log(t('Kernel’s output in hidden cases'), report.hidden_output, failed),
  );
}
