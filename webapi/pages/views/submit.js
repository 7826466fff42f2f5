/* Sending a kernel. */
import { get, getFile, getHealth, path, request } from '../server/api.js';
import { h } from '../dom.js';
import * as format from '../format.js';
import { ask, field, form, select } from '../forms.js';
import { t } from '../i18n.js';
import { go, varied } from '../server/navigation.js';
import { recall, remember } from '../preferences.js';
import { modeName } from '../widgets.js';
import { poolName, poolsOf } from './pools.js';
import { getProblemAndDevices, problemFrame, starterName } from './problems.js';
import { contestTerms } from './terms.js';
import { draftOf, isFaithful, Workbench } from './workbench.js';

/**
 * @typedef {import('./workbench.js').Draft} Draft
 * @typedef {{files: Draft[], device?: string, language?: string, mode?: string}} Work
 */

const MAX_KEPT_LENGTH = 500000;

/** @returns {Record<string, Work | undefined>} by user and problem */
const keptWork = () => JSON.parse(recall('drafts') ?? '{}');

/**
 * So that a reload, or a look at the statement, loses nothing.
 * @param {string} key
 * @param {Work} work
 */
function keep(key, work) {
  const fits = work.files.reduce((sum, { text }) => sum + text.length, 0) <= MAX_KEPT_LENGTH;
  const files = work.files.map(({ name, text }) => ({ name, text }));
  const kept = fits && work.files.every(isFaithful) ? { ...work, files } : undefined;
  remember('drafts', JSON.stringify({ ...keptWork(), [key]: kept }));
}

/** @param {string} id @returns {Promise<Work>} */
async function workOf(id) {
  /** @type {Submission} */
  const { files, device, mode } = await get(path`/submissions/${id}`);
  return {
    device,
    mode,
    files: await Promise.all(files.map(async (name) => draftOf(name, await getFile(id, name)))),
  };
}

/** @param {Problem} problem @param {string} language @returns {Draft} */
const starter = (problem, language) => ({
  name: starterName(problem, language),
  text: problem.starters[language].source,
});

/**
 * @param {Problem} problem
 * @param {URLSearchParams} query
 * @param {Work | undefined} kept
 * @returns {Promise<Work>}
 */
async function firstWork(problem, query, kept) {
  const from = query.get('from');
  const work = from
    ? await workOf(from)
    : kept ?? { files: [{ name: `${problem.name}.c`, text: '' }] };
  return { ...work, device: query.get('device') ?? work.device };
}

/** @param {Problem} problem @param {Workbench} bench @param {string} language */
function useStarter(problem, bench, language) {
  const replace = () => bench.replace([starter(problem, language)]);
  const expendable = ['', ...Object.values(problem.starters).map(({ source }) => source)];
  if (bench.drafts.every(({ text }) => expendable.includes(text))) replace();
  else ask(t('Replace'), h('p', t('The starter will replace what is in the editor.')), replace);
}

/** @param {Problem} problem @param {Device[]} devices @param {string[]} modes @param {Work} work */
function settings(problem, devices, modes, work) {
  const languages = [...new Set(devices.flatMap((device) => device.languages))];
  const suites = Object.values(problem.suites);
  const timed = new Set(
    suites.flatMap(({ cases }) => cases.filter(({ calls }) => calls).map(({ name }) => name)),
  );
  const automatic = ['', t('Automatic')];
  const caseField = field(
    t('Case'),
    select('case', [automatic, ...[...timed].map((name) => [name, name])]),
  );
  /** @param {string | undefined} mode */
  const offerCase = (mode) => (caseField.hidden = mode !== 'profile' || !modes.includes(mode));
  offerCase(work.mode);
  return [
    field(
      t('Device'),
      select('device', [
        automatic,
        ...poolsOf(devices).map(({ name, model }) => [name, model ? `${name} · ${model}` : name]),
      ], poolName(devices, work.device)),
    ),
    field(
      t('Language'),
      select(
        'language',
        [automatic, ...languages.map((name) => [name, format.language(name)])],
        work.language,
      ),
    ),
    field(
      t('Mode'),
      select(
        'mode',
        modes.map((mode) => [mode, modeName(mode)]),
        work.mode,
        offerCase,
      ),
    ),
    caseField,
  ];
}

/** @param {Record<string, string>} fields @param {Draft[]} files @param {string} key */
async function post(fields, files, key) {
  if (!files.some(({ text }) => text.trim())) throw new Error(t('There is nothing to submit yet.'));
  const body = new FormData();
  for (const [name, value] of Object.entries(fields)) if (value) body.append(name, value);
  for (const { name, text, bytes } of files) body.append('file', new Blob([bytes ?? text]), name);
  return (await request('/submissions', {
    method: 'POST',
    body,
    headers: { 'Idempotency-Key': key },
  })).json();
}

const randomKey = () => crypto.getRandomValues(new Uint32Array(4)).join('-');

/** @param {Visit} visit */
export async function submitView({ operands: [name], query, signal, me }) {
  const [[problem, devices], { limits, profiling }] = await Promise.all([
    getProblemAndDevices(name),
    getHealth(),
  ]);
  const terms = await contestTerms(name, signal);
  terms.classList.add('terms');
  const modes = ['ranked', 'test', ...(profiling ? ['profile'] : [])];
  const draftKey = `${me?.name}/${name}`;
  const work = await firstWork(problem, query, keptWork()[draftKey]);
  // It changes with the work, so that sending again after a lost reply cannot submit twice.
  let attemptKey = randomKey();
  function changed() {
    attemptKey = randomKey();
    keep(draftKey, { ...Object.fromEntries(new FormData(element)), files: bench.drafts });
    // The draft is now newer than what the address asked for.
    history.replaceState(null, '', varied({ from: null, starter: null, device: null }));
  }
  /** @param {Record<string, string>} values */
  async function submit(values) {
    const only = values.mode === 'profile' ? values.case : '';
    const { id } = await post({ ...values, case: only, problem: name }, bench.drafts, attemptKey);
    go(path`#/submissions/${id}`);
  }
  const bench = new Workbench(work.files, limits, changed);
  bench.acceptDrops(signal);
  const languages = Object.keys(problem.starters);
  const element = form(
    'stack',
    submit,
    terms,
    languages.length > 0 && h(
      'div.row',
      h('span.dim', t('Starters')),
      languages.map((language) =>
        h(
          'button.small',
          { type: 'button', onclick: () => useStarter(problem, bench, language) },
          format.language(language),
        )
      ),
    ),
    bench.element,
    h(
      'div.row.controls',
      { onchange: changed },
      settings(problem, devices, modes, work),
      h('button.primary', t('Submit')),
    ),
    h(
      'p.dim',
      t('Ranked is timed and scored. Test only checks the public cases.'),
      profiling && [' ', t('Profile runs one case under the device’s profiler.')],
      h('span.wide', ' ', t('In the editor, Ctrl+Enter submits and Esc leaves.')),
    ),
  );
  const wanted = languages.find((language) => language === query.get('starter'));
  if (wanted && !signal.aborted) useStarter(problem, bench, wanted);
  return problemFrame(problem, 'submit', element);
}
