/* TeX between dollar signs, kept whole while the Markdown around it is parsed. */
#pragma once

/* The Markdown with a link in place of each $formula$ and $$formula$$ outside code. The caller
 * frees it. */
char *formulas_hide(const char *markdown);

/* The rendered HTML with <span class="math"> or "math display", around the TeX as text, in place of
 * each of those links. The caller frees it. */
char *formulas_restore(const char *html);
