import type { Terminal } from '@xterm/xterm';
import type { Sandbox, SandboxError, Shell } from 'hermitsh';
import { messageOf } from './dom.ts';
import { openTerminal } from './terminal.ts';

/** Ctrl-E and Ctrl-U put a half-typed line aside, from where Ctrl-Y brings it back. */
const CLEAR_LINE = '\x05\x15';
const LEAVE_FULL_SCREEN = '\x1b[?1049l';
const RESET_MODES = '\x1b[!p';
/** bash's prompt for the rest of a command, such as one with an open quote. */
const CONTINUATION_PROMPT = '> ';
/** A command waits this long for a new shell's first prompt. */
const START_UP_MS = 10_000;
const POLL_MS = 20;

/** Typed, a tab would complete, and later lines would go to whatever the first starts. So such text is pasted. */
const asKeys = (command: string): string => (/[\t\n]/.test(command) ? `\x1b[200~${command}\x1b[201~` : command);

/** A terminal with bash in it, which starts again at a key press whenever it has ended. */
export class ShellView {
  readonly terminal: Terminal;
  readonly #life = new AbortController();
  #sandbox!: Sandbox;
  #shell: Shell | undefined;
  #starting: Promise<void> | undefined;
  /** Until then, or until a key is typed, a busy shell is taken to be starting up. */
  #startsUpUntil = 0;

  constructor(readonly parent: HTMLElement) {
    const { signal } = this.#life;
    this.terminal = openTerminal(parent, signal);
    addEventListener('beforeunload', (event) => this.#mayLoseWork && event.preventDefault(), { signal });
  }

  /** Takes up a shell that the sandbox has resumed, or starts one. If bash cannot start, the terminal says why. */
  async start(sandbox: Sandbox, command: string = ''): Promise<void> {
    this.#sandbox = sandbox;
    this.terminal.onData(() => {
      this.#startsUpUntil = 0;
      void this.#ensureRunning();
    });
    await this.#ensureRunning();
    if (command) await this.run(command);
  }

  /** Types a command and Enter, unless they would go to something other than bash's prompt. */
  async run(command: string): Promise<boolean> {
    await this.#ensureRunning();
    const shell = this.#shell;
    while (shell?.running && (await shell.isBusy())) {
      if (performance.now() >= this.#startsUpUntil) return false;
      await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    }
    if (!shell?.running || this.#isMidCommand) return false;
    this.#startsUpUntil = 0;
    shell.write(`${CLEAR_LINE}${asKeys(command)}\r`);
    this.terminal.scrollToBottom();
    return true;
  }

  /** Ends the shell and its jobs, whatever they ignore, and starts another. */
  async restart(): Promise<void> {
    await this.#starting;
    const shell = this.#shell;
    this.#shell = undefined;
    await shell?.close();
    this.terminal.reset();
    await this.#ensureRunning();
  }

  dispose(): void {
    this.#life.abort();
    void this.#shell?.close();
  }

  get #isMidCommand(): boolean {
    const { active } = this.terminal.buffer;
    let row = active.baseY + active.cursorY;
    while (active.getLine(row)?.isWrapped) row--;
    return active.getLine(row)?.translateToString().startsWith(CONTINUATION_PROMPT) ?? false;
  }

  /** Ctrl-W, a key of editors and REPLs, closes a tab. This cannot wait to ask: bash brackets pastes only at its prompt. */
  get #mayLoseWork(): boolean {
    const { buffer, modes } = this.terminal;
    if (!this.#shell?.running) return false;
    return buffer.active.type === 'alternate' || (this.parent.matches(':focus-within') && !modes.bracketedPasteMode);
  }

  async #ensureRunning(): Promise<void> {
    if (this.#shell?.running) return;
    this.#starting ??= this.#startShell()
      .catch((error) => this.#showEnd(messageOf(error)))
      .finally(() => {
        this.#starting = undefined;
      });
    await this.#starting;
  }

  async #newShell(): Promise<Shell> {
    const { terminal } = this;
    // As login does, so that a home which cannot be entered can be repaired.
    const shell = await this.#sandbox.startShell({ terminal }).catch(async (error: SandboxError) => {
      if (error.code !== 'NOT_FOUND' && error.code !== 'INVALID_ARGUMENT') throw error;
      this.#remark(`${error.message}. Starting in / instead.`);
      return this.#sandbox.startShell({ terminal, cwd: '/' });
    });
    this.#startsUpUntil = performance.now() + START_UP_MS;
    return shell;
  }

  async #startShell(): Promise<void> {
    const shell = await this.#sandbox.attachShell({ terminal: this.terminal }).catch((error: SandboxError) => {
      if (error.code !== 'NO_SHELL') throw error;
      return this.#newShell();
    });
    this.#shell = shell;
    if (this.#life.signal.aborted) return shell.close();
    void shell.closed.then(({ exitCode, error }) => {
      if (shell === this.#shell) this.#showEnd(error?.message ?? `bash exited with status ${exitCode}`);
    });
  }

  #showEnd(reason: string): void {
    if (this.#life.signal.aborted) return;
    if (this.terminal.buffer.active.type === 'alternate') this.terminal.write(LEAVE_FULL_SCREEN);
    this.terminal.write(`${RESET_MODES}\r\n`);
    this.#remark(`${reason}. Press a key for a new shell.`);
  }

  #remark(text: string): void {
    this.terminal.write(`\x1b[2m${text.replace(/\p{Cc}/gu, ' ')}\x1b[0m\r\n`);
  }
}
