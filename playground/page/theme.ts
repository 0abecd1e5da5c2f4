import type { ITheme, Terminal } from '@xterm/xterm';
import { byId } from './dom.ts';

const CHOICE_KEY = 'hermitsh-theme';
const NAMES = ['black', 'red', 'green', 'yellow', 'blue', 'magenta', 'cyan', 'white'];

/** Each colour serves for its bright twin too, which on these backgrounds would be hard to read. */
const palette = (colours: string): ITheme =>
  Object.fromEntries(
    colours.split(' ').flatMap((colour, index) => {
      const name = NAMES[index];
      return [name, `bright${name[0].toUpperCase()}${name.slice(1)}`].map((key) => [key, colour]);
    }),
  );

const TERMINAL_THEMES: Readonly<Record<'light' | 'dark', ITheme>> = {
  light: {
    ...palette('#26231f #bb2532 #22713a #8a6200 #1f5fbf #9038a8 #0d7280 #d8d3ca'),
    brightBlack: '#6b655c',
    background: '#fffefc',
    foreground: '#26231f',
    cursor: '#b93f19',
    cursorAccent: '#fffefc',
    selectionBackground: '#b93f1930',
  },
  dark: {
    ...palette('#2f343d #ff8590 #7fd391 #ecc775 #82b4ff #d7a0f5 #72d0dc #e4e2de'),
    brightBlack: '#9aa0aa',
    background: '#1a1d22',
    foreground: '#e4e2de',
    cursor: '#ff9468',
    cursorAccent: '#1a1d22',
    selectionBackground: '#ff946840',
  },
};

/** Follows the system until the user chooses otherwise. */
export function followTheme(terminal: Terminal): void {
  const system = matchMedia('(prefers-color-scheme: dark)');
  const { dataset } = document.documentElement;
  const apply = (dark: boolean): void => {
    dataset.theme = dark ? 'dark' : 'light';
    terminal.options.theme = TERMINAL_THEMES[dark ? 'dark' : 'light'];
  };
  apply(system.matches);
  system.onchange = (): void => apply(system.matches);
  byId('theme').onclick = (): void => {
    const dark = dataset.theme !== 'dark';
    apply(dark);
    if (dark === system.matches) localStorage.removeItem(CHOICE_KEY);
    else localStorage.setItem(CHOICE_KEY, dataset.theme as string);
  };
  try {
    const choice = localStorage.getItem(CHOICE_KEY);
    if (choice) apply(choice === 'dark');
  } catch {
    // The browser blocks storage, so there is no choice to restore.
  }
}
