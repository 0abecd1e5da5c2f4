import { FitAddon } from '@xterm/addon-fit';
import { Terminal } from '@xterm/xterm';
import xtermCss from '@xterm/xterm/css/xterm.css' with { type: 'text' };
import { libcWidths } from './character-widths.ts';
import { addStyles, make } from './dom.ts';
import { followTextColour } from './palettes.ts';
import css from './terminal.css' with { type: 'text' };

const styled = new WeakSet<Node>();

/** xterm.js 6 does not scroll by touch. Where there is nothing more to scroll, the page does. */
function scrollByTouch(terminal: Terminal, screen: HTMLElement): void {
  let lastY = 0;
  screen.addEventListener(
    'touchstart',
    ({ touches }) => {
      lastY = touches[0].clientY;
    },
    { passive: true },
  );
  const move = (event: TouchEvent): void => {
    if (event.touches.length > 1) return;
    const { type, viewportY, baseY } = terminal.buffer.active;
    const pixels = lastY - event.touches[0].clientY;
    if (type === 'normal' && viewportY === (pixels < 0 ? 0 : baseY)) return;
    event.preventDefault();
    const lineHeight = screen.clientHeight / terminal.rows;
    const lines = Math.trunc(pixels / lineHeight);
    lastY -= lines * lineHeight;
    // A full-screen program scrolls by itself, as it does for a wheel.
    const arrow = `\x1b${terminal.modes.applicationCursorKeysMode ? 'O' : '['}${lines < 0 ? 'A' : 'B'}`;
    if (type === 'normal') terminal.scrollLines(lines);
    else if (lines !== 0) terminal.input(arrow.repeat(Math.abs(lines)));
  };
  screen.addEventListener('touchmove', move, { passive: false });
}

/** A Mac pastes with Command-V, which xterm.js leaves alone. */
const isPaste = ({ ctrlKey, altKey, key }: KeyboardEvent): boolean =>
  ctrlKey && !altKey && key.toLowerCase() === 'v' && !navigator.platform.startsWith('Mac');

/** An xterm.js terminal that fills `parent` and takes its font, until the signal aborts. */
export function openTerminal(parent: HTMLElement, signal: AbortSignal): Terminal {
  const root = parent.getRootNode() as Document | ShadowRoot;
  if (!styled.has(root)) addStyles(root, xtermCss + css);
  styled.add(root);
  const { fontFamily, fontSize } = getComputedStyle(parent);
  const terminal = new Terminal({
    fontFamily,
    fontSize: Number.parseFloat(fontSize),
    lineHeight: 1.2,
    scrollback: 5000,
    minimumContrastRatio: 4.5,
    allowProposedApi: true,
  });
  terminal.unicode.register(libcWidths);
  terminal.unicode.activeVersion = libcWidths.version;
  // bash needs Tab, so Shift-Tab is the keyboard's way out.
  const isLeaving = ({ key, shiftKey }: KeyboardEvent): boolean =>
    key === 'Tab' && shiftKey && terminal.buffer.active.type === 'normal';
  terminal.attachCustomKeyEventHandler((event) => !isPaste(event) && !isLeaving(event));

  const screen = make('div', { className: 'hermit-screen' });
  const frame = parent.appendChild(make('div', { className: 'hermit-terminal' }, screen));
  followTextColour(terminal, frame);
  const fit = new FitAddon();
  terminal.loadAddon(fit);
  terminal.open(screen);
  // A hidden one has no size, and keeps the rows that it had.
  const refit = (): unknown => screen.clientWidth > 0 && fit.fit();
  const sizes = new ResizeObserver(refit);
  refit();
  sizes.observe(screen);
  scrollByTouch(terminal, screen);
  signal.addEventListener('abort', () => {
    sizes.disconnect();
    terminal.dispose();
    frame.remove();
  });
  return terminal;
}
