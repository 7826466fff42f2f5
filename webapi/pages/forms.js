/* Controls that change something, and say so when they could not. */
import { ApiError } from './server/api.js';
import { fill, h } from './dom.js';
import { duration } from './format.js';
import { t } from './i18n.js';
import { copyable, notice } from './widgets.js';

/** @param {unknown} error */
export function explain(error) {
  const text = error instanceof Error ? error.message : String(error);
  const wait = error instanceof ApiError && error.retryAfterS;
  return wait ? `${text} (${t('Try again in {time}.', { time: duration(wait) })})` : text;
}

/** @param {string} label @param {HTMLElement} control */
export const field = (label, control) => h('label.field', h('span', label), control);

/**
 * @param {string} name
 * @param {string[][]} options each a value and its text
 * @param {string | null} [chosen]
 * @param {(value: string) => void} [onChange]
 */
export function select(name, options, chosen, onChange) {
  const control = h(
    'select',
    { name },
    options.map(([value, text]) => h('option', { value, selected: value === chosen }, text)),
  );
  control.addEventListener('change', () => onChange?.(control.value));
  return control;
}

/**
 * Runs `act` once at a time, on the named controls' trimmed values, and shows what it throws.
 * @param {string} classes
 * @param {(values: Record<string, string>) => unknown} act
 * @param {...Child} content
 */
export function form(classes, act, ...content) {
  const failure = h('div.failure');
  const element = h('form', { class: classes, onsubmit: submit }, content, failure);
  /** @param {Event} event */
  async function submit(event) {
    event.preventDefault();
    if (element.hasAttribute('aria-busy')) return;
    element.setAttribute('aria-busy', 'true');
    fill(failure);
    try {
      const values = [...new FormData(element)].map((
        [name, value],
      ) => [name, String(value).trim()]);
      await act(Object.fromEntries(values));
    } catch (error) {
      fill(failure, notice('bad', explain(error)));
      failure.scrollIntoView({ block: 'nearest' });
    }
    element.removeAttribute('aria-busy');
  }
  return element;
}

/**
 * Resolves once it is closed.
 * @param {string} title
 * @param {(close: () => void) => Child} content
 */
function dialog(title, content) {
  const box = h('dialog', { 'aria-label': title });
  fill(box, h('h2', title), content(() => box.close()));
  document.body.append(box);
  box.showModal();
  return new Promise((resolve) => box.addEventListener('close', () => resolve(box.remove())));
}

/** @param {string} title @param {...Child} content */
export const tell = (title, ...content) =>
  dialog(
    title,
    (close) =>
      h('div.stack', content, h('div.row.end', h('button', { onclick: close }, t('Close')))),
  );

/**
 * Asks before acting. A refusal shows in the dialog, which stays open.
 * @param {string} action the title, and the text of the button
 * @param {Child} content
 * @param {(values: Record<string, string>) => unknown} act
 */
export const ask = (action, content, act) =>
  dialog(action, (close) =>
    form(
      'stack',
      async (values) => {
        await act(values);
        close();
      },
      content,
      h(
        'div.row.end',
        h('button', { type: 'button', onclick: close }, t('Back')),
        h('button.primary', action),
      ),
    ));

export const reasonField = () => field(t('Reason'), h('input', { name: 'reason', required: true }));

/** @param {string} text @param {() => unknown} act @param {string} [classes] */
export function action(text, act, classes = '') {
  let busy = false;
  async function onclick() {
    if (busy) return;
    busy = true;
    try {
      await act();
    } catch (error) {
      await tell(text, notice('bad', explain(error)));
    }
    busy = false;
  }
  return h('button', { type: 'button', class: classes, onclick }, text);
}

/** @param {{name: string, token: string}} credential */
export const showToken = ({ name, token }) =>
  tell(
    t('Token for {name}', { name }),
    h('p', t('Keep it safe: it takes the place of a password, and is shown only this once.')),
    copyable(token),
  );
