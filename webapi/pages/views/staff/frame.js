/* The frame around the pages for organisers and teaching assistants. */
import { path } from '../../server/api.js';
import { h } from '../../dom.js';
import { t } from '../../i18n.js';
import { choices } from '../../server/navigation.js';
import { isOrganiser } from '../../server/session.js';
import { userName } from '../../widgets.js';

/** @param {User | null} me */
export const staffTitle = (me) => (isOrganiser(me) ? t('Organiser') : t('Assistant'));

/** @param {string} name */
export const studentLink = (name) => h('a', { href: path`#/admin/users/${name}` }, userName(name));

/**
 * @param {User | null} me
 * @param {string} present the tab
 * @param {...Child} content
 * @returns {View}
 */
export function staffFrame(me, present, ...content) {
  /** @type {Record<string, string>} */
  const tabs = isOrganiser(me)
    ? {
      overview: t('Overview'),
      devices: t('Devices'),
      queue: t('Queue'),
      users: t('Users'),
      held: t('Held'),
      rejudges: t('Rejudges'),
      audit: t('Audit'),
    }
    : { overview: t('Overview'), rejudges: t('Rejudges') };
  return {
    title: tabs[present] ?? staffTitle(me),
    content: h(
      'div.stack',
      h('div.title', h('h1', staffTitle(me))),
      choices(
        'tabs',
        staffTitle(me),
        Object.entries(tabs).map(([tab, text]) => [`#/admin/${tab}`, text, tab === present]),
      ),
      content,
    ),
  };
}
