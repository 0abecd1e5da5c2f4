import type { ExecResult } from 'hermitsh';
import { escapeStripper } from '../base/escapes.ts';
import { make, messageOf, part } from './dom.ts';
import { scriptOf } from './markup.ts';
import { SandboxElement } from './sandbox-element.ts';

const MAX_SHOWN_CHARACTERS = 100_000;

/** `<hermit-run>`: a script that the reader can edit and run, with its output. */
export class HermitRun extends SandboxElement {
  readonly #editor = part(
    'editor',
    make('textarea', { ariaLabel: 'Script', spellcheck: false, autocapitalize: 'off', wrap: 'off' }),
  );
  readonly #button = part('button', make('button', { type: 'button' }, 'Run'));
  readonly #output = part('output', make('pre', { role: 'log', ariaLabel: 'Output', tabIndex: 0, hidden: true }));
  readonly #children = new MutationObserver(() => this.#followChildren());
  #running: AbortController | undefined;

  constructor() {
    super();
    this.root.append(this.#editor, part('bar', make('div', {}, this.#button, this.status)), this.#output);
    // The element shows why it failed.
    const run = (): void => void this.run().catch(() => {});
    this.#button.onclick = (): void => (this.#running ? this.stop() : run());
    this.#editor.oninput = (): void => this.#fitEditor();
    this.#editor.onkeydown = (event): void => {
      if (event.key !== 'Enter' || !(event.ctrlKey || event.metaKey)) return;
      event.preventDefault();
      run();
    };
    this.#children.observe(this, { childList: true, characterData: true, subtree: true });
  }

  /** The script, as the reader has left it. */
  get value(): string {
    return this.#editor.value;
  }

  set value(script: string) {
    this.#editor.value = script;
    this.#fitEditor();
  }

  override connectedCallback(): void {
    super.connectedCallback();
    this.#followChildren();
  }

  /** Runs the script, in place of any run that is under way. */
  async run(): Promise<ExecResult> {
    this.stop();
    const running = new AbortController();
    const say = (text: string, isBad?: boolean): unknown => this.#running === running && this.say(text, isBad);
    this.#running = running;
    this.#button.textContent = 'Stop';
    this.#output.replaceChildren();
    this.#output.hidden = true;
    try {
      const sandbox = await this.load();
      say('Running…');
      const result = await sandbox.exec(this.value, { signal: running.signal, ...this.#listeners(running.signal) });
      say(result.exitCode === 0 ? 'Done' : `Exit status ${result.exitCode}`, result.exitCode !== 0);
      this.announce('hermit-result', result);
      return result;
    } catch (error) {
      say(running.signal.aborted ? 'Stopped' : messageOf(error), !running.signal.aborted);
      throw error;
    } finally {
      if (this.#running === running) {
        this.#running = undefined;
        this.#button.textContent = 'Run';
      }
    }
  }

  stop(): void {
    this.#running?.abort();
  }

  protected async use(): Promise<void> {
    if (!this.hasAttribute('autorun') || this.#running) return;
    // After the load has been announced.
    setTimeout(() => this.#running || this.run().catch(() => {}));
  }

  protected release(): void {
    this.stop();
  }

  #listeners(signal: AbortSignal): Record<'onStdout' | 'onStderr', (text: string) => void> {
    const output = this.#output;
    let room = MAX_SHOWN_CHARACTERS;
    const listener = (stream: string): ((piece: string) => void) => {
      const strip = escapeStripper();
      return (piece) => {
        if (signal.aborted || room < 0) return;
        const text = strip(piece);
        output.hidden = false;
        output.append(part(stream, make('span', {}, text.slice(0, room))));
        room -= text.length;
        if (room < 0) output.append(`\n[Only the first ${MAX_SHOWN_CHARACTERS} characters are shown.]`);
      };
    };
    return { onStdout: listener('stdout'), onStderr: listener('stderr') };
  }

  /** A textarea follows its default only until it is edited. */
  #followChildren(): void {
    this.#editor.defaultValue = scriptOf(this);
    this.#fitEditor();
  }

  #fitEditor(): void {
    this.#editor.rows = this.value.split('\n').length;
  }
}
