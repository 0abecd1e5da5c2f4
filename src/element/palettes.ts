import type { ITheme, Terminal } from '@xterm/xterm';
import { make } from './dom.ts';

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

/** A canvas reads every way of writing a colour. */
function isLight(colour: string): boolean {
  // With this setting it needs no graphics process.
  const canvas = make('canvas', { width: 1, height: 1 }).getContext('2d', {
    willReadFrequently: true,
  }) as CanvasRenderingContext2D;
  canvas.fillStyle = colour;
  canvas.fillRect(0, 0, 1, 1);
  const [red, green, blue] = canvas.getImageData(0, 0, 1, 1).data;
  return 0.3 * red + 0.59 * green + 0.11 * blue > 128;
}

/** Pages switch themes in many ways, but in all of them a dark page has light text. */
export function followTextColour(terminal: Terminal, frame: HTMLElement): void {
  let followed = '';
  const apply = (): void => {
    const { color } = getComputedStyle(frame);
    if (color === followed) return;
    followed = color;
    const theme = TERMINAL_THEMES[isLight(color) ? 'dark' : 'light'];
    terminal.options.theme = theme;
    frame.style.setProperty('--terminal-background', theme.background as string);
    frame.style.setProperty('--terminal-foreground', theme.foreground as string);
  };
  apply();
  frame.addEventListener('transitionend', ({ target }) => target === frame && apply());
  // Nothing is told of a change while it is not displayed.
  new ResizeObserver(apply).observe(frame);
}
