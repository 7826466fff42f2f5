/* Keeps what is on the screen up to date. */
import { ApiError, get, path, request } from './api.js';
import { fill, h, refill } from '../dom.js';
import { t } from '../i18n.js';
import { notice } from '../widgets.js';

const RETRY_MS = 2000;

/**
 * Ends early when the tab is shown or hidden.
 * @param {number} ms
 */
function pause(ms) {
  return new Promise((resolve) => {
    const timer = setTimeout(end, ms);
    document.addEventListener('visibilitychange', end);
    function end() {
      clearTimeout(timer);
      document.removeEventListener('visibilitychange', end);
      resolve(null);
    }
  });
}

/**
 * Draws what `load` gives, and again whenever that has changed, until the reader leaves.
 * @template Data
 * @param {AbortSignal} signal
 * @param {number} seconds between loads
 * @param {() => Promise<Data>} load
 * @param {(data: Data) => Child} draw
 */
export async function polled(signal, seconds, load, draw) {
  let shown = await load();
  const body = h('div.stack', draw(shown));
  const status = h('div', { role: 'status' });
  async function update() {
    const data = await load();
    if (JSON.stringify(data) !== JSON.stringify(shown)) refill(body, draw(data));
    shown = data;
    fill(status);
  }
  /** @param {Error} error */
  const warn = (error) =>
    fill(status, notice('warn', t('This may be out of date.'), ' ', error.message));
  (async () => {
    while (!signal.aborted) {
      await pause(seconds * 1000);
      if (!signal.aborted && !document.hidden) await update().catch(warn);
    }
  })();
  return h('div.stack', status, body);
}

/**
 * The data of each server-sent event. EventSource cannot send a token.
 * @param {Response} reply
 * @returns {AsyncGenerator<Submission>}
 */
async function* events(reply) {
  const reader = reply.body?.pipeThrough(new TextDecoderStream()).getReader();
  let rest = '';
  for (let piece = await reader?.read(); piece?.value; piece = await reader?.read()) {
    const lines = (rest + piece.value).split('\n');
    rest = lines.pop() ?? '';
    yield* lines.filter((line) => line.startsWith('data:')).map((line) =>
      JSON.parse(line.slice(5))
    );
  }
}

/**
 * A browser opens only six connections to a server, so a hidden tab gives up its stream and asks.
 * @param {string} id
 * @param {AbortSignal} signal
 * @returns {AsyncGenerator<Submission>}
 */
async function* states(id, signal) {
  if (!document.hidden) {
    const stream = new AbortController();
    const stop = () => stream.abort();
    signal.addEventListener('abort', stop, { signal: stream.signal });
    document.addEventListener('visibilitychange', stop, { signal: stream.signal });
    try {
      yield* events(await request(path`/submissions/${id}/events`, { signal: stream.signal }));
    } catch {
      // The request below tells a dropped stream from a server that is down or refuses.
    }
    stop();
  }
  if (!signal.aborted) yield await get(path`/submissions/${id}`);
}

/**
 * Tells each state of a submission until it is done, through dropped connections and restarts.
 * @param {string} id
 * @param {AbortSignal} signal
 * @param {(state: Submission) => void} onState
 * @param {() => void} onOutage
 */
export async function follow(id, signal, onState, onOutage) {
  while (!signal.aborted) {
    try {
      for await (const state of states(id, signal)) {
        if (signal.aborted) return;
        onState(state);
        if (state.status === 'done') return;
      }
    } catch (error) {
      if (!(error instanceof ApiError && error.passing)) throw error;
      onOutage();
    }
    await pause(RETRY_MS);
  }
}
