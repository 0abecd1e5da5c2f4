import { make, messageOf as rawMessageOf } from '../../src/element/dom.ts';
import { display, fromText } from './paths.ts';

export { make };

const SVG = 'http://www.w3.org/2000/svg';
const NOTICE_MS = 7000;

export const byId = <Type extends HTMLElement = HTMLElement>(id: string): Type => document.getElementById(id) as Type;

export function icon(name: string): SVGElement {
  const svg = document.createElementNS(SVG, 'svg');
  svg.ariaHidden = 'true';
  svg.appendChild(document.createElementNS(SVG, 'use')).setAttribute('href', `#i-${name}`);
  return svg;
}

export function notify(text: string, className: string = ''): void {
  const notice = byId('notices').appendChild(make('p', { className }, text));
  setTimeout(() => notice.remove(), NOTICE_MS);
}

/** An error of `fs` is worded as Node's are, for programmers: "ENOENT: no such file or directory, stat '/a'". */
export function messageOf(error: unknown): string {
  const message = rawMessageOf(error);
  const [, reason, path] = /^E[A-Z]+: (.*?), \w+ '(.*)'$/s.exec(message) ?? [];
  return reason ? `${display(fromText(path))}: ${reason}.` : message;
}

export const complain = (error: unknown): void => notify(messageOf(error), 'bad');

export function formatBytes(count: number): string {
  if (count < 1000) return `${count} B`;
  return count < 1e6 ? `${(count / 1e3).toFixed(1)} kB` : `${(count / 1e6).toFixed(1)} MB`;
}

export const pause = (ms: number): Promise<void> => new Promise((resolve) => setTimeout(resolve, ms));

/** Runs `work` when asked, one run at a time and with a pause after each. Requests made meanwhile become one. */
export function coalesce(pauseMs: number, work: () => Promise<void>): () => void {
  let running = false;
  let wanted = false;
  return async (): Promise<void> => {
    wanted = true;
    if (running) return;
    running = true;
    while (wanted) {
      wanted = false;
      await work().catch(complain);
      await pause(pauseMs);
    }
    running = false;
  };
}

/** Makes a row of buttons one stop for the Tab key, with the arrow keys moving inside it. */
export function arrowKeysIn(row: HTMLElement): void {
  const buttons = [...row.querySelectorAll('button')];
  const makeStop = (stop: EventTarget | null): void => {
    for (const button of buttons) button.tabIndex = button === stop ? 0 : -1;
  };
  makeStop(buttons[0]);
  row.addEventListener('focusin', ({ target }) => makeStop(target));
  row.addEventListener('keydown', (event) => {
    const at = buttons.indexOf(event.target as HTMLButtonElement);
    const to = { ArrowLeft: at - 1, ArrowRight: (at + 1) % buttons.length, Home: 0, End: -1 }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    buttons.at(to)?.focus();
  });
}
