/* The entry of the file that `kjudge run --html` writes. cli/output/html.c follows the imports
 * from here, and they must all be of this folder. */
import { h, refill } from './dom.js';
import { t } from './i18n.js';
import { showReport } from './report.js';
import { switches } from './switches.js';
import { notice, verdictName } from './widgets.js';

/** @type {Report} */
const report = JSON.parse(document.getElementById('report')?.textContent ?? '');

/** @param {string} name */
const onChoice = (name) => location.replace(`#${new URLSearchParams({ case: name })}`);

function draw() {
  const caseName = new URLSearchParams(location.hash.slice(1)).get('case');
  document.title = `${report.problem} · ${verdictName(report.verdict)} · kjudge`;
  refill(
    document.body,
    h('header.top', h('div', h('span.brand', 'kjudge'), h('div.tools', switches(draw)))),
    h(
      'main.stack',
      h('div.title', h('h1.mono', report.problem)),
      h(
        'div.stack',
        report.held &&
          notice('warn', t('Held: a board would keep this result for an organiser to look at.')),
        showReport(report, { caseName, onChoice }),
      ),
    ),
  );
}

draw();
