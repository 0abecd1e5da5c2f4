import type { Sandbox } from 'hermitsh';
import { make, part } from './dom.ts';
import { scriptOf } from './markup.ts';
import { SandboxElement } from './sandbox-element.ts';
import type { ShellView } from './shell-view.ts';

/** `<hermit-shell>`: interactive bash in a terminal. Its text is typed at the first prompt. */
export class HermitShell extends SandboxElement {
  readonly #screen = part('terminal', make('div', {}));
  #view: ShellView | undefined;

  constructor() {
    super();
    this.root.append(this.#screen, this.status);
  }

  /** Types a command and Enter. Gives false, and types nothing, while the shell is busy with another. */
  async run(command: string): Promise<boolean> {
    await this.load();
    return (this.#view as ShellView).run(command);
  }

  override focus(): void {
    this.#view?.terminal.focus();
  }

  override load(): Promise<Sandbox> {
    // Beside the sandbox, and not after it. `use` reports a failure.
    import('./shell-view.ts').catch(() => {});
    return super.load();
  }

  protected async use(sandbox: Sandbox): Promise<void> {
    const { ShellView } = await import('./shell-view.ts');
    if (!this.isConnected) return;
    this.release();
    this.#view = new ShellView(this.#screen);
    await this.#view.start(sandbox, scriptOf(this));
  }

  protected release(): void {
    this.#view?.dispose();
    this.#view = undefined;
  }
}
