/* Typesets the mathematics in a statement. KaTeX is fetched only for a statement that has some. */
import { h } from '../dom.js';

/** @type {Promise<typeof import('../katex/katex.js')> | undefined} */
let loading;

/** @param {ParentNode} content whose formulas show as TeX until then, or if KaTeX is missing */
export async function typeset(content) {
  const formulas = [...content.querySelectorAll('span.math')];
  if (!formulas.length) return;
  if (!loading) {
    document.head.append(h('link', { rel: 'stylesheet', href: 'pages/katex/katex.css' }));
  }
  loading ??= import('../katex/katex.js');
  const { default: katex } = await loading;
  for (const formula of formulas) {
    const tex = formula.textContent ?? '';
    const displayMode = formula.classList.contains('display');
    try {
      katex.render(tex, formula, { displayMode, strict: false, maxSize: 50 });
    } catch {
      formula.replaceChildren(h('code', tex));
    }
  }
}
