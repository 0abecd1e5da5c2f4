import type { Sandbox } from 'hermitsh';
import { ShellView } from '#shell-view';
import { arrowKeysIn, byId, complain, make, notify, pause } from './dom.ts';
import { EXAMPLES } from './examples.ts';
import type { RawPath } from './paths.ts';
import type { PreviewPanel } from './preview-panel.ts';
import { isBuilt } from './programs.ts';

/** A hidden tab draws nothing, and a .bashrc may hang. */
const FIRST_DRAW_MS = 200;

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

/** The terminal of `<hermit-shell>`, with examples above it and keys below. */
export class ShellPane {
  readonly #view: ShellView;
  readonly #examples = EXAMPLES.filter(({ needs }) => isBuilt(needs)).map((example) => ({
    ...example,
    button: make('button', { title: example.command }, example.label),
  }));

  constructor() {
    // The buttons come first, so that the terminal opens at its final size and bash need not be told of another.
    byId('examples').append(...this.#examples.map(({ button }) => button));
    for (const [label, ariaLabel, keys] of KEYS) {
      // Taking the focus would put the phone's keyboard away.
      const onmousedown = (event: Event): void => event.preventDefault();
      byId('keys').append(make('button', { ariaLabel, onclick: (): void => this.#press(keys), onmousedown }, label));
    }
    for (const row of ['examples', 'keys']) arrowKeysIn(byId(row));
    this.#view = new ShellView(byId('terminal'));
    this.#view.terminal.focus();
  }

  /** Starts bash, and resolves once the terminal has drawn something, or has had its chance to. */
  async start(sandbox: Sandbox, preview: PreviewPanel, showOnceWritten: (file: RawPath) => void): Promise<void> {
    const view = this.#view;
    const { terminal } = view;
    const uncover = (): void => {
      byId('loading').hidden = true;
    };
    terminal.onWriteParsed(uncover);
    const drawn = new Promise<void>((resolve) => terminal.onRender(() => byId('loading').hidden && resolve()));
    // A .bashrc may hang before bash has written anything.
    terminal.textarea?.addEventListener('keydown', uncover);
    const started = view.start(sandbox);
    byId('restart').onclick = (): void => void view.restart().then(() => terminal.focus(), complain);
    for (const { button, command, port, writes } of this.#examples) {
      const type = async (): Promise<boolean> => {
        const wasTyped = await this.#type(command);
        if (wasTyped && writes) showOnceWritten(writes);
        return wasTyped;
      };
      button.onclick = (): void => void (port ? preview.showServer(port, type) : type()).catch(complain);
    }
    await started;
    await Promise.race([drawn, pause(FIRST_DRAW_MS)]);
    // The browser paints before the next task.
    await pause(0);
  }

  #press(keys: string): void {
    const { terminal } = this.#view;
    terminal.input(terminal.modes.applicationCursorKeysMode ? keys.replace('[', 'O') : keys);
  }

  async #type(command: string): Promise<boolean> {
    this.#view.terminal.focus();
    const wasTyped = await this.#view.run(command);
    if (!wasTyped) notify('The shell is busy. Leave the program that is running, or press Ctrl-C, and try again.');
    return wasTyped;
  }
}
