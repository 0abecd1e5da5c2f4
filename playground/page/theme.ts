import { byId } from './dom.ts';

const CHOICE_KEY = 'hermitsh-theme';

/** The styles follow the system until the user chooses a theme. The terminal follows the styles. */
export function offerThemes(): void {
  const { dataset } = document.documentElement;
  byId('theme').onclick = (): void => {
    const isDark = dataset.theme ? dataset.theme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches;
    dataset.theme = isDark ? 'light' : 'dark';
    localStorage.setItem(CHOICE_KEY, dataset.theme);
  };
}

export function restoreTheme(): void {
  try {
    const choice = localStorage.getItem(CHOICE_KEY);
    if (choice) document.documentElement.dataset.theme = choice;
  } catch {
    // The browser blocks storage, so there is no choice to restore.
  }
}
