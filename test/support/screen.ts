import type { Terminal } from '@xterm/headless';

/** All that a terminal shows, with its scrollback. */
export function screenText(terminal: Terminal) {
  const buffer = terminal.buffer.active;
  return Array.from({ length: buffer.length }, (_, row) => buffer.getLine(row)?.translateToString(true))
    .join('\n')
    .trimEnd();
}
