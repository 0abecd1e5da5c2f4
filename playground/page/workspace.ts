import type { Store } from 'hermitsh';
import { type IDBPDatabase, openDB } from 'idb';
import { byId, make, notify } from './dom.ts';

/** Each record is kept under [workspace, position]. */
const RECORDS = 'records';
const CHOICE_KEY = 'hermitsh-workspace';
/** After a reload, the page before may hold the lock a little longer. */
const HANDOVER_MS = 2000;

const recordsOf = (workspace: number): IDBKeyRange => IDBKeyRange.bound([workspace], [workspace + 1], false, true);

/** Holds the workspace until the page goes away, unless another tab has it. */
function tryToHold(workspace: number, wait: boolean): Promise<boolean> {
  const options = wait ? { signal: AbortSignal.timeout(HANDOVER_MS) } : { ifAvailable: true };
  return new Promise((resolve, reject) => {
    const hold = (lock: Lock | null): Promise<void> | null => {
      resolve(lock !== null);
      return lock && new Promise(() => {});
    };
    navigator.locks
      .request(`${CHOICE_KEY} ${workspace}`, options, hold)
      .catch((error) => (options.signal?.aborted ? resolve(false) : reject(error)));
  });
}

async function storedWorkspaces(database: IDBPDatabase): Promise<number[]> {
  const numbers: number[] = [];
  let cursor = await database.transaction(RECORDS).store.openKeyCursor();
  for (; cursor; cursor = await cursor.continue([(numbers.at(-1) as number) + 1]))
    numbers.push((cursor.key as number[])[0]);
  return numbers;
}

/** One set of saved files. Only one tab has it at a time, so that tabs cannot overwrite each other. */
export class Workspace implements Store {
  #nextPosition = 0;

  private constructor(
    readonly database: IDBPDatabase,
    readonly number: number,
  ) {}

  /** The one that this tab had before, or else the first that is free. */
  static async open(): Promise<Workspace> {
    if (!isSecureContext) throw new Error('the page is neither on HTTPS nor on localhost');
    const database = await openDB('hermitsh-playground', 1, { upgrade: (db) => void db.createObjectStore(RECORDS) });
    const chosen = Number(sessionStorage.getItem(CHOICE_KEY));
    let number = chosen;
    if (!chosen || !(await tryToHold(chosen, true))) {
      for (number = 1; !(await tryToHold(number, false)); ) number++;
      if (number !== (chosen || 1))
        notify(`Workspace ${chosen || 1} is open in another tab, so this one has workspace ${number}.`);
    }
    sessionStorage.setItem(CHOICE_KEY, String(number));
    return new Workspace(database, number);
  }

  async load(): Promise<Uint8Array[]> {
    const records = await this.database.getAll(RECORDS, recordsOf(this.number));
    this.#nextPosition = records.length;
    return records;
  }

  async append(record: Uint8Array): Promise<void> {
    await this.#saving(this.database.add(RECORDS, record, [this.number, this.#nextPosition]));
    this.#nextPosition++;
  }

  async replace(record: Uint8Array): Promise<void> {
    const { store, done } = this.database.transaction(RECORDS, 'readwrite');
    await this.#saving(Promise.all([store.delete(recordsOf(this.number)), store.add(record, [this.number, 0]), done]));
    this.#nextPosition = 1;
  }

  /** What the shell changes has no call to fail, so the page itself must say that it was not saved. */
  async #saving(write: Promise<unknown>): Promise<void> {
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
    return this.database.delete(RECORDS, recordsOf(this.number));
  }

  /** Fills the list in the header. Choosing from it reloads the page. */
  async offerOthers(): Promise<void> {
    const picker = byId<HTMLSelectElement>('workspace');
    const numbers = [...new Set([this.number, ...(await storedWorkspaces(this.database))])].sort((a, b) => a - b);
    picker.replaceChildren(
      ...numbers.map((number) => make('option', { value: String(number) }, `Workspace ${number}`)),
      make('option', { value: String(Math.max(...numbers) + 1) }, 'New workspace'),
    );
    picker.value = String(this.number);
    picker.hidden = false;
    picker.onchange = (): void => {
      sessionStorage.setItem(CHOICE_KEY, picker.value);
      location.reload();
    };
  }
}
