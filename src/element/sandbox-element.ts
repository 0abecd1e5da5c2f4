import type { Sandbox, SandboxOptions } from 'hermitsh';
import { addStyles, make, messageOf, part } from './dom.ts';
import css from './element.css' with { type: 'text' };
import { Group } from './sandboxes.ts';

/** So that it is usually ready by the time that it is seen. */
const LOAD_MARGIN = '200px';

/** A server that renders the page imports this too. */
const Base = globalThis.HTMLElement ?? class {};

/** What both elements have: a sandbox, which loads when they come into view. */
export abstract class SandboxElement extends Base {
  /** A sandbox of your own, or the name of one to share. It is read when the element is put in the page. */
  declare sandbox: Sandbox | string | undefined;
  /** Options of `Sandbox.create`. */
  declare options: SandboxOptions | undefined;
  protected readonly root = this.attachShadow({ mode: 'open' });
  protected readonly status = part('status', make('span', { role: 'status' }));
  #group: Group | undefined;
  #loading: Promise<Sandbox> | undefined;
  readonly #sight = new IntersectionObserver(
    (entries) => {
      if (entries.some(({ isIntersecting }) => isIntersecting)) this.#loadUnasked();
    },
    { rootMargin: LOAD_MARGIN },
  );

  constructor() {
    super();
    // React sets a property only if it exists, and a script may have set one before the element was defined.
    this.sandbox ??= undefined;
    this.options ??= undefined;
    addStyles(this.root, css);
    // A page cannot see that a field in here has the keyboard, so its shortcuts, such as / to search, would take keys.
    this.root.addEventListener('keydown', (event) => {
      const { ctrlKey, metaKey, key } = event as KeyboardEvent;
      if (!ctrlKey && !metaKey && !['Escape', 'Tab'].includes(key)) event.stopPropagation();
    });
  }

  connectedCallback(): void {
    if (this.#group) return;
    const name = typeof this.sandbox === 'string' ? this.sandbox : this.getAttribute('sandbox');
    this.#group = Group.join(this, name || undefined);
    // A task later, so that the module which defined it has had its turn to call `configure`.
    if (this.getAttribute('loading') === 'eager') setTimeout(() => this.#loadUnasked());
    else this.#sight.observe(this);
  }

  disconnectedCallback(): void {
    // One that is only being moved keeps its sandbox.
    queueMicrotask(() => {
      if (this.isConnected) return;
      this.#sight.disconnect();
      this.release();
      this.#group?.leave(this);
      this.#group = this.#loading = undefined;
    });
  }

  /** Starts it now, even if it is out of sight, and gives its sandbox. */
  load(): Promise<Sandbox> {
    const group = this.#group;
    if (!group) return Promise.reject(new Error(`<${this.localName}> is not in the page`));
    this.#sight.disconnect();
    this.#loading ??= this.#load(group);
    return this.#loading;
  }

  /** Takes up a sandbox that has loaded. */
  protected abstract use(sandbox: Sandbox): Promise<void>;

  /** Ends what it runs, since it has left the page. */
  protected abstract release(): void;

  protected say(text: string, isBad: boolean = false): void {
    this.status.textContent = text;
    this.status.classList.toggle('bad', isBad);
  }

  protected announce(type: string, detail: unknown): void {
    this.dispatchEvent(new CustomEvent(type, { detail, bubbles: true }));
  }

  #loadUnasked(): void {
    // The element shows why it failed.
    this.load().catch(() => {});
  }

  async #load(group: Group): Promise<Sandbox> {
    this.say('Loading…');
    try {
      const sandbox =
        typeof this.sandbox === 'object' && this.sandbox !== null
          ? this.sandbox
          : await group.open(this, ({ loaded, total }) => this.say(`Loading… ${loaded} of ${total}`));
      if (group !== this.#group) throw new Error(`<${this.localName}> has left the page`);
      await this.use(sandbox);
      this.say('');
      this.announce('hermit-ready', sandbox);
      return sandbox;
    } catch (error) {
      if (group !== this.#group) throw error;
      this.#loading = undefined;
      this.say(`Could not start: ${messageOf(error)}`, true);
      this.announce('hermit-error', error);
      throw error;
    }
  }
}
