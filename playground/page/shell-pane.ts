import { FitAddon } from '@xterm/addon-fit';
import { Terminal } from '@xterm/xterm';
import type { Sandbox, Shell } from 'hermitsh';
import { arrowKeysIn, byId, complain, make } from './dom.ts';
import { EXAMPLES } from './examples.ts';
import { hasCommand } from './programs.ts';

/** Ctrl-E and Ctrl-U put a half-typed line aside, from where Ctrl-Y brings it back. */
const CLEAR_LINE = '\x05\x15';
const LEAVE_FULL_SCREEN = '\x1b[?1049l';
const RESET_MODES = '\x1b[!p';

/** What a phone's keyboard lacks. */
const KEYS: readonly (readonly [label: string, name: string, keys: string])[] = [
  ['Esc', 'Escape', '\x1b'],
  ['Tab', 'Tab', '\t'],
  ['^C', 'Control C', '\x03'],
  ['^D', 'Control D', '\x04'],
  ['^X', 'Control X', '\x18'],
  ['←', 'Left', '\x1b[D'],
  ['↓', 'Down', '\x1b[B'],
  ['↑', 'Up', '\x1b[A'],
  ['→', 'Right', '\x1b[C'],
];

export function openTerminal(): Terminal {
  const terminal = new Terminal({
    fontFamily: getComputedStyle(document.body).getPropertyValue('--mono'),
    fontSize: innerWidth > 700 ? 13 : 12,
    lineHeight: 1.2,
    scrollback: 5000,
    minimumContrastRatio: 4.5,
  });
  const fit = new FitAddon();
  terminal.loadAddon(fit);
  terminal.open(byId('terminal'));
  fit.fit();
  new ResizeObserver(() => fit.fit()).observe(byId('terminal'));
  for (const [label, ariaLabel, keys] of KEYS) {
    const onclick = (): void =>
      terminal.input(terminal.modes.applicationCursorKeysMode ? keys.replace('[', 'O') : keys);
    // Taking the focus would put the phone's keyboard away.
    const onmousedown = (event: Event): void => event.preventDefault();
    byId('keys').append(make('button', { ariaLabel, onclick, onmousedown }, label));
  }
  arrowKeysIn(byId('keys'));
  return terminal;
}

/** Starts bash in the terminal, and again on request whenever it ends. */
export async function runShell(sandbox: Sandbox, terminal: Terminal): Promise<void> {
  let shell: Shell;
  let starting: Promise<void> | undefined;
  const start = async (): Promise<void> => {
    shell = await sandbox.startShell({ terminal });
    void shell.closed.then(({ exitCode, error }) => {
      const reason = error?.message.replace(/\p{Cc}/gu, ' ') ?? `bash exited with status ${exitCode}`;
      if (terminal.buffer.active.type === 'alternate') terminal.write(LEAVE_FULL_SCREEN);
      terminal.write(`${RESET_MODES}\r\n\x1b[2m${reason}. Press a key for a new shell.\x1b[0m\r\n`);
    });
  };
  const ensureRunning = async (): Promise<void> => {
    if (shell.running) return;
    starting ??= start().finally(() => {
      starting = undefined;
    });
    await starting;
  };
  const runExample = async (command: string): Promise<void> => {
    await ensureRunning();
    shell.write(CLEAR_LINE);
    sandbox.shellExec(command);
    terminal.scrollToBottom();
    terminal.focus();
  };
  const uncover = (): void => {
    byId('loading').hidden = true;
  };
  terminal.onWriteParsed(uncover);
  // A .bashrc may hang before bash has written anything.
  terminal.textarea?.addEventListener('keydown', uncover);
  await start();
  terminal.onData(() => void ensureRunning().catch(complain));
  for (const { label, command } of EXAMPLES.filter(({ needs }) => hasCommand(needs))) {
    const onclick = (): void => void runExample(command).catch(complain);
    byId('examples').append(make('button', { title: command, onclick }, label));
  }
  arrowKeysIn(byId('examples'));
}
