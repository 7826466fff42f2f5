/* The organiser's views of devices, the queue, held results and the audit trail. */
import { get, path, send } from '../../server/api.js';
import { h } from '../../dom.js';
import * as format from '../../format.js';
import { action, ask, reasonField } from '../../forms.js';
import { named, t } from '../../i18n.js';
import { polled } from '../../server/live.js';
import { pager, problemLink, reload, submissionLink } from '../../server/navigation.js';
import { badge, empty, table, userName, verdictBadge, when } from '../../widgets.js';
import { describeProgress } from '../progress.js';
import { rulings } from '../submission.js';
import { staffFrame, studentLink } from './frame.js';

/** @param {Device} device */
function serviceSwitch({ name, in_service: serving }) {
  /** @param {Record<string, string>} [values] */
  async function flip(values) {
    await send('PATCH', path`/devices/${name}`, { in_service: !serving, ...values });
    reload();
  }
  return serving
    ? action(
      t('Take out of service'),
      () => ask(t('Take out of service'), reasonField(), flip),
      'small',
    )
    : action(t('Put back in service'), flip, 'small');
}

/** @param {Visit} visit */
export async function devicesView({ signal, me }) {
  /** @param {{devices: Device[]}} reply */
  const draw = ({ devices }) =>
    table([
      { head: t('Device'), kind: 'mono.strong', cell: (device) => device.name },
      {
        head: t('State'),
        kind: 'wrap',
        cell: (device) => [
          device.in_service ? badge('good', t('In service')) : badge('bad', t('Out of service')),
          device.reason && h('div.dim', device.reason),
        ],
      },
      { head: t('Model'), kind: 'wide.wrap', cell: (device) => device.model ?? format.NOTHING },
      {
        head: t('Languages'),
        kind: 'wide.wrap',
        cell: (device) => device.languages.map(format.language).join(', '),
      },
      {
        head: t('Running'),
        kind: 'num.wide',
        cell: (device) => `${device.running} / ${device.slots}`,
      },
      { head: t('Queued'), kind: 'num.wide', cell: (device) => device.queued },
      { head: '', kind: 'num', cell: serviceSwitch },
    ], devices);
  return staffFrame(me, 'devices', await polled(signal, 3, () => get('/devices'), draw));
}

/** @param {Job} job */
const cancelButton = ({ submission: id, cause }) =>
  cause !== 'rejudge' &&
  action(t('Cancel'), () =>
    ask(t('Cancel submission #{id}', { id }), null, async () => {
      await send('POST', path`/submissions/${id}/cancel`);
      reload();
    }), 'small');

/** @param {Visit} visit */
export async function queueView({ signal, query, me }) {
  /** @param {Paged<'jobs', Job>} page */
  const draw = ({ jobs, next }) => [
    jobs.length
      ? table([
        { head: '#', cell: (job) => submissionLink(job.submission) },
        {
          head: t('State'),
          cell: (
            job,
          ) => [
            verdictBadge(job.status),
            job.progress && h('span.dim.wide', ' ', describeProgress(job.progress)),
          ],
        },
        { head: t('User'), cell: (job) => studentLink(job.user) },
        { head: t('Problem'), kind: 'wide', cell: (job) => problemLink(job.problem) },
        { head: t('Device'), kind: 'mono.wide', cell: (job) => job.device },
        {
          head: t('Cause'),
          kind: 'wide',
          cell: ({ cause }) =>
            named({ submission: 'Submission', remeasure: 'New leader', rejudge: 'Rejudge' }, cause),
        },
        { head: t('Submitted'), kind: 'dim.wide', cell: (job) => when(job.submitted_at) },
        { head: '', kind: 'num', cell: cancelButton },
      ], jobs)
      : empty(t('The queue is empty'), t('Jobs appear here while they wait and run.')),
    pager(next),
  ];
  return staffFrame(
    me,
    'queue',
    await polled(signal, 2, () => get('/queue', { cursor: query.get('cursor') }), draw),
  );
}

/** @param {Visit} visit */
export async function heldView({ query, me }) {
  /** @type {Paged<'submissions', SubmissionSummary>} */
  const { submissions, next } = await get('/submissions', {
    held: true,
    cursor: query.get('cursor'),
  });
  const why = t(
    'A result is held when its time is too good to believe. Read its source before you release it.',
  );
  return staffFrame(
    me,
    'held',
    submissions.length
      ? [
        h('p.dim', why),
        table([
          { head: '#', cell: (row) => submissionLink(row.id) },
          { head: t('User'), cell: (row) => studentLink(row.user) },
          { head: t('Problem'), kind: 'wide', cell: (row) => problemLink(row.problem) },
          { head: t('Device'), kind: 'mono.wide', cell: (row) => row.device },
          { head: t('Score'), kind: 'num.strong.wide', cell: (row) => format.score(row.score) },
          { head: t('Submitted'), kind: 'num.dim.wide', cell: (row) => when(row.submitted_at) },
          {
            head: '',
            kind: 'num',
            cell: (row) => h('span.badges', rulings(row)),
          },
        ], submissions),
      ]
      : empty(t('No result is held'), why),
    pager(next),
  );
}

/** @param {Visit} visit */
export async function auditView({ query, me }) {
  /** @type {Paged<'entries', AuditEntry>} */
  const { entries, next } = await get('/audit', { cursor: query.get('cursor') });
  return staffFrame(
    me,
    'audit',
    entries.length
      ? table([
        { head: t('When'), cell: (entry) => [when(entry.at), h('div.dim', userName(entry.user))] },
        {
          head: t('Action'),
          kind: 'mono.rest',
          cell: (
            { action: name, target, detail },
          ) => [name, h('div.dim', target, detail && ` ${JSON.stringify(detail)}`)],
        },
      ], entries)
      : empty(t('No organiser has changed anything yet')),
    pager(next),
  );
}
