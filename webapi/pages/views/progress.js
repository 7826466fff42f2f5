/* A submission on its way through the queue and the cases. */
import { path, send } from '../server/api.js';
import { fill, h } from '../dom.js';
import { duration } from '../format.js';
import { action } from '../forms.js';
import { named, t } from '../i18n.js';
import { notice } from '../widgets.js';

/** @param {Progress | null} progress */
export function describeProgress(progress) {
  if (!progress) return t('Starting');
  const stage = named({
    launching: 'Waiting for a node',
    waiting: 'Waiting for the device',
    building: 'Building',
    measuring: 'Measuring the device',
    checking: 'Checking',
    timing: 'Timing',
    profiling: 'Profiling',
  }, progress.stage);
  if (!progress.total) return stage;
  const count = `${Math.min((progress.done ?? 0) + 1, progress.total)} / ${progress.total}`;
  return `${stage} · ${progress.case ?? t('a hidden case')} · ${count}`;
}

/** @param {Submission} submission */
function describe({ status, position, estimated_wait_s: wait, progress, measuring_again: again }) {
  const parts = status === 'queued'
    ? [
      position && t('Number {n} in the queue', { n: position }),
      wait && t('about {time}', { time: duration(wait) }),
    ]
    : [describeProgress(progress)];
  return [again && t('First place! Measuring once more'), ...parts].filter(Boolean).join(' · ');
}

/** @param {Submission} submission */
function stepOf({ status, progress }) {
  if (status === 'queued' || ['launching', 'waiting'].includes(progress?.stage ?? '')) return 0;
  return progress && progress.stage !== 'building' ? 2 : 1;
}

/**
 * Its elements stay, so that a click on the button is not lost to an update.
 * @param {string} id
 */
export function progressPanel(id) {
  const steps = [t('Queued'), t('Building'), t('Cases'), t('Verdict')].map((name) => h('li', name));
  const words = h('span');
  const meter = h('progress', { 'aria-label': t('Running') });
  const outage = h('div', { role: 'status' });
  const cancel = action(t('Cancel'), () => send('POST', path`/submissions/${id}/cancel`));
  return {
    element: h(
      'div.panel.stack.progress',
      h('ol.steps', steps),
      meter,
      h('div.row.apart', words, cancel),
      outage,
    ),

    /** @param {Submission} submission */
    show(submission) {
      const present = stepOf(submission);
      steps.forEach((step, i) => {
        step.className = i < present ? 'past' : '';
        step.setAttribute('aria-current', i === present ? 'step' : 'false');
      });
      const { done, total } = submission.progress ?? {};
      meter.value = total ? (done ?? 0) / total : 0;
      fill(words, describe(submission));
      fill(outage);
    },

    showOutage() {
      fill(
        outage,
        notice('warn', t('The server cannot be reached. Your submission is safe; trying again.')),
      );
    },
  };
}
