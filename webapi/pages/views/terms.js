/* What a submission sent now would count for, shown before it is sent. */
import { get, path } from '../server/api.js';
import { h } from '../dom.js';
import * as format from '../format.js';
import { t } from '../i18n.js';
import { polled } from '../server/live.js';
import { notice } from '../widgets.js';

/** How long a contest that has closed is still mentioned. */
const MENTION_MS = 14 * 86400 * 1000;

/** @param {Contest} contest */
export function lateRule({ late_penalty: percent, your_late_until: until }) {
  if (!until) return t('Late work does not count.');
  const time = format.moment(until);
  return percent
    ? t('Late work loses {percent}% for each day or part of one, and counts until {time}.', {
      percent,
      time,
    })
    : t('Late work counts in full until {time}.', { time });
}

/** @param {Contest} contest @param {string} problem */
function terms(contest, problem) {
  const { your_penalty: penalty, your_ends_at: deadline } = contest;
  const link = [h('a', { href: path`#/contests/${contest.name}` }, contest.title), ' · '];
  const time = format.moment(deadline);
  if (penalty === null) {
    const closedMs = Date.now() - Date.parse(contest.your_late_until ?? deadline);
    return contest.state === 'ended' && closedMs < MENTION_MS &&
      notice('warn', link, t('Closed: a submission sent now does not count.'));
  }
  const devices = contest.problems.filter((task) => task.problem === problem).map((task) =>
    task.device
  ).join(', ');
  return notice(
    penalty ? 'warn' : 'info',
    link,
    penalty
      ? h(
        'strong',
        t('Late: a submission sent now loses {percent}% of its score.', {
          percent: format.digits(penalty),
        }),
      )
      : t('Due {time}.', { time }),
    ' ',
    lateRule(contest),
    ' ',
    t('Ranked submissions on {devices} count.', { devices }),
  );
}

/**
 * Kept up to date, since a deadline may pass while the editor is open.
 * @param {string} problem
 * @param {AbortSignal} signal
 */
export const contestTerms = (problem, signal) =>
  polled(
    signal,
    15,
    () => get('/contests', { problem }),
    (/** @type {{contests: Contest[]}} */ { contests }) =>
      contests.map((contest) => terms(contest, problem)),
  );
