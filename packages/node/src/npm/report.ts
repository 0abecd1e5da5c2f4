import { terminalModes, writeAll } from '../core/io.ts';

const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const CLEAR_LINE = '\r\x1b[K';

const hasTerminal = terminalModes(2) !== undefined;
let turns = 0;
let showing = false;

export const quiet = { progress: false, everything: false };

export function clearProgress(): void {
  if (showing) writeAll(2, CLEAR_LINE);
  showing = false;
}

/** One line on a terminal, which the next replaces. */
export function progress(text: string): void {
  if (!hasTerminal || quiet.progress || quiet.everything) return;
  writeAll(2, `${CLEAR_LINE}${SPINNER[turns++ % SPINNER.length]} ${text.slice(0, 60)}`);
  showing = true;
}

export function say(text: string): void {
  clearProgress();
  if (!quiet.everything) writeAll(1, `${text}\n`);
}

export function complain(level: 'warn' | 'error', text: string): void {
  clearProgress();
  if (!quiet.everything) writeAll(2, `${text.replace(/^/gm, `npm ${level} `)}\n`);
}
