/* The frame around every view, and the table that picks the view for an address. */
import { ApiError, withQuery } from './server/api.js';
import { fill, h, refill } from './dom.js';
import { explain } from './forms.js';
import { t } from './i18n.js';
import { choices, currentAddress, reload } from './server/navigation.js';
import { currentUser, forgetToken, hasToken, isOrganiser, isStaff } from './server/session.js';
import { switches } from './switches.js';
import { accountView, campusView, signInView } from './views/account.js';
import { boardView } from './views/board.js';
import { compareView } from './views/compare.js';
import { contestsView, contestView } from './views/contests.js';
import { casesView, problemsView, statementView } from './views/problems.js';
import { auditView, devicesView, heldView, queueView } from './views/staff/admin.js';
import { staffTitle } from './views/staff/frame.js';
import { gradesView } from './views/staff/grades.js';
import { overviewView } from './views/staff/overview.js';
import { rejudgesView, rejudgeView } from './views/staff/rejudges.js';
import { similarView } from './views/staff/similar.js';
import { studentView } from './views/staff/student.js';
import { usersView } from './views/staff/users.js';
import { resultView, sourceView } from './views/submission.js';
import { submissionsView } from './views/submissions.js';
import { submitView } from './views/submit.js';
import { empty, userName } from './widgets.js';

/**
 * A star stands for one operand. The server decides who may do what; this only spares a refusal.
 * @type {[string, 'anyone' | 'user' | 'staff' | 'organiser', (visit: Visit) => Promise<View>][]}
 */
const ROUTES = [
  ['/', 'anyone', problemsView],
  ['/problems/*', 'anyone', statementView],
  ['/problems/*/cases', 'anyone', casesView],
  ['/problems/*/submit', 'user', submitView],
  ['/problems/*/board', 'anyone', boardView],
  ['/contests', 'anyone', contestsView],
  ['/contests/*', 'anyone', contestView],
  ['/submissions', 'user', submissionsView],
  ['/submissions/*', 'user', resultView],
  ['/submissions/*/source', 'user', sourceView],
  ['/submissions/*/diff/*', 'user', compareView],
  ['/account', 'user', accountView],
  ['/sign-in', 'anyone', campusView],
  ['/admin/overview', 'staff', overviewView],
  ['/admin/contests/*', 'staff', gradesView],
  ['/admin/contests/*/similar', 'staff', similarView],
  ['/admin/users/*', 'staff', studentView],
  ['/admin/devices', 'organiser', devicesView],
  ['/admin/queue', 'organiser', queueView],
  ['/admin/users', 'organiser', usersView],
  ['/admin/held', 'organiser', heldView],
  ['/admin/rejudges', 'staff', rejudgesView],
  ['/admin/rejudges/*', 'staff', rejudgeView],
  ['/admin/audit', 'organiser', auditView],
];

const top = h('header.top');
const main = h('main', { tabindex: -1 });
let leaving = new AbortController();
/** @type {string | null} */
let shownRoute = null;

/** @param {string} route @param {User | null} me */
function drawTop(route, me) {
  /** @type {[string, string, boolean][]} */
  const links = [
    ['#/', t('Problems'), route === '/' || route.startsWith('/problems')],
    ['#/contests', t('Contests'), route.startsWith('/contests')],
    ['#/submissions', t('Submissions'), route.startsWith('/submissions')],
  ];
  if (isStaff(me)) links.push(['#/admin/overview', staffTitle(me), route.startsWith('/admin')]);
  const signInHref = route === '/account'
    ? location.hash
    : withQuery('#/account', { then: location.hash });
  refill(
    top,
    h(
      'div',
      h('button.skip', { onclick: () => main.focus() }, t('Skip to the content')),
      h(
        'a.brand',
        { href: '#/' },
        h('img', { src: 'pages/icon.svg', alt: '', width: 22, height: 22 }),
        'kjudge',
      ),
      choices('tabs', t('Sections'), links),
      h(
        'div.tools',
        switches(reload),
        me
          ? h('a.button', { href: '#/account' }, userName(me.name))
          : h('a.button', { href: signInHref }, t('Sign in')),
      ),
    ),
  );
}

/** @param {unknown} error @returns {View} */
function failureView(error) {
  const status = error instanceof ApiError ? error.status : 0;
  const title = { 403: t('Not yours to see'), 404: t('Not found') }[status] ??
    t('This could not be loaded');
  const way = status === 403 || status === 404
    ? h('a.button', { href: '#/' }, t('Go to the problems'))
    : h('button', { onclick: reload }, t('Try again'));
  return { title, content: h('div', { role: 'alert' }, empty(title, explain(error), way)) };
}

const noSuchPage = () => new ApiError(404, t('There is no page at this address.'));

/** @param {string} text */
function decodeOperand(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    throw noSuchPage();
  }
}

/** @param {string} route @param {Omit<Visit, 'operands'>} visit @returns {Promise<View>} */
async function open(route, visit) {
  for (const [pattern, access, view] of ROUTES) {
    const match = new RegExp(`^${pattern.replaceAll('*', '([^/]+)')}$`).exec(route);
    if (!match) continue;
    if (access !== 'anyone' && !visit.me) return signInView();
    if (
      (access === 'organiser' && !isOrganiser(visit.me)) ||
      (access === 'staff' && !isStaff(visit.me))
    ) {
      throw new ApiError(403, t('This page is for organisers.'));
    }
    return view({ ...visit, operands: match.slice(1).map(decodeOperand) });
  }
  throw noSuchPage();
}

/**
 * @param {string} route
 * @param {URLSearchParams} query
 * @param {AbortSignal} signal
 * @returns {Promise<View>}
 */
async function load(route, query, signal) {
  try {
    const me = await currentUser();
    if (!signal.aborted) drawTop(route, me);
    return await open(route, { query, signal, me });
  } catch (error) {
    if (!(error instanceof ApiError)) reportError(error);
    else if (error.status === 401 && hasToken()) {
      forgetToken();
      return load(route, query, signal);
    }
    return failureView(error);
  }
}

async function show() {
  leaving.abort();
  leaving = new AbortController();
  const { signal } = leaving;
  const { route, query } = currentAddress();
  if (route !== shownRoute) document.querySelector('dialog')?.close();
  main.setAttribute('aria-busy', 'true');
  const { title, content } = await load(route, query, signal);
  if (signal.aborted) return;
  document.title = `${title} · kjudge`;
  main.removeAttribute('aria-busy');
  if (route === shownRoute) {
    refill(main, content);
    return;
  }
  fill(main, content);
  scrollTo(0, 0);
  if (shownRoute) main.focus({ preventScroll: true });
  shownRoute = route;
}

drawTop(currentAddress().route, null);
fill(document.body, top, main);
window.addEventListener('hashchange', show);
// Another tab has signed in or out.
window.addEventListener('storage', ({ key }) => key === 'kjudge.token' && show());
show();
