import { SandboxError, type Store } from 'hermitsh';
import { type BrowserStore, browserStore, browserStoreNames } from 'hermitsh/stores';
import { byId, complain, make, notify } from './dom.ts';

const DATABASE = 'hermitsh-playground';
const CHOICE_KEY = 'hermitsh-workspace';
/** A page that was reloaded or closed may hold its workspace a little longer. */
const HANDOVER_MS = 2000;

/** Holds a workspace until the page goes away, unless another tab has it. */
async function tryToHold(number: number, waitMs: number): Promise<BrowserStore | undefined> {
  const store = browserStore(number, { database: DATABASE, waitMs });
  try {
    await store.open();
    return store;
  } catch (error) {
    if (error instanceof SandboxError && error.code === 'CONFLICT') return undefined;
    throw error;
  }
}

async function isFree(number: number, waitMs: number): Promise<boolean> {
  const store = await tryToHold(number, waitMs);
  await store?.close();
  return store !== undefined;
}

const storedNumbers = (): Promise<number[]> => browserStoreNames({ database: DATABASE }) as Promise<number[]>;

/** A tab that has only just opened one has stored nothing in it yet. */
async function unusedNumber(): Promise<number> {
  let number = Math.max(0, ...(await storedNumbers())) + 1;
  while (!(await isFree(number, 0))) number++;
  return number;
}

async function goTo(number: number): Promise<void> {
  if (!(await isFree(number, HANDOVER_MS)))
    throw new Error(`Workspace ${number} is open in another tab. Close that one first.`);
  sessionStorage.setItem(CHOICE_KEY, String(number));
  location.reload();
}

/** One set of saved files. Only one tab has it at a time, so that tabs cannot overwrite each other. */
export class Workspace implements Store {
  private constructor(
    readonly store: BrowserStore,
    readonly number: number,
  ) {}

  /** The one that this tab had before, or else the first that is free. */
  static async open(): Promise<Workspace> {
    if (!isSecureContext) throw new Error('the page is neither on HTTPS nor on localhost');
    const chosen = Number(sessionStorage.getItem(CHOICE_KEY));
    let store = chosen ? await tryToHold(chosen, HANDOVER_MS) : undefined;
    let number = store ? chosen : 0;
    while (!store) store = await tryToHold(++number, 0);
    if (number !== (chosen || 1))
      notify(`Workspace ${chosen || 1} is open in another tab, so this one has workspace ${number}.`);
    sessionStorage.setItem(CHOICE_KEY, String(number));
    return new Workspace(store, number);
  }

  /** The page holds it already. */
  open(): void {}

  load(): ReturnType<Store['load']> {
    return this.store.load();
  }

  async append(record: Uint8Array): Promise<void> {
    await this.#saving(this.store.append(record));
  }

  async replace(record: Uint8Array): Promise<void> {
    await this.#saving(this.store.replace(record));
  }

  /** What the shell changes has no call to fail, so the page itself must say that it was not saved. */
  async #saving(write: unknown): Promise<void> {
    const warning = byId('unsaved');
    try {
      await write;
      warning.hidden = true;
    } catch (error) {
      warning.textContent = `Changes are not being saved. Delete or download large files. (${error})`;
      warning.hidden = false;
      throw error;
    }
  }

  erase(): Promise<void> {
    return this.store.erase();
  }

  /** Fills the list in the header, again whenever another tab may have changed it. Choosing from it reloads the page. */
  async offerOthers(): Promise<void> {
    const picker = byId<HTMLSelectElement>('workspace');
    const fill = async (): Promise<void> => {
      const numbers = [...new Set([this.number, ...(await storedNumbers())])].sort((a, b) => a - b);
      picker.replaceChildren(
        ...numbers.map((number) => make('option', { value: String(number) }, `Workspace ${number}`)),
        make('option', { value: '' }, 'New workspace'),
      );
      picker.value = String(this.number);
    };
    await fill();
    addEventListener('focus', () => void fill().catch(complain));
    picker.hidden = false;
    picker.onchange = (): void => {
      const chosen = Number(picker.value);
      picker.value = String(this.number);
      (chosen ? goTo(chosen) : unusedNumber().then(goTo)).catch(complain);
    };
  }
}
