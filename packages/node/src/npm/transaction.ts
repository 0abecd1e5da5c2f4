import { lstatSync, mkdirSync, mkdtempSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

/** Changes to a project's files that can all be taken back. What they replace waits in a scratch folder. */
export class Transaction {
  readonly #scratch: string;
  readonly #undo: (() => void)[] = [];
  #names = 0;

  constructor(root: string) {
    this.makeFolder(join(root, 'node_modules'));
    this.#scratch = mkdtempSync(join(root, 'node_modules/.staging-'));
    this.#undo.push((): void => this.commit());
  }

  /** A path in the scratch folder at which nothing is yet. */
  freshPath(): string {
    return join(this.#scratch, `${this.#names++}`);
  }

  makeFolder(path: string): void {
    const first = mkdirSync(path, { recursive: true });
    if (first) this.#undo.push((): void => rmSync(first, { recursive: true, force: true }));
  }

  remove(path: string): void {
    if (!lstatSync(path, { throwIfNoEntry: false })) return;
    const kept = this.freshPath();
    renameSync(path, kept);
    this.#undo.push((): void => renameSync(kept, path));
  }

  /** Clears a path, and lets `make` put something there. */
  replace(path: string, make: (path: string) => void): void {
    this.remove(path);
    this.makeFolder(dirname(path));
    this.#undo.push((): void => rmSync(path, { recursive: true, force: true }));
    make(path);
  }

  write(path: string, text: string): void {
    const mode = lstatSync(path, { throwIfNoEntry: false })?.mode;
    this.replace(path, (): void => writeFileSync(path, text, { mode }));
  }

  commit(): void {
    this.#undo.length = 0;
    rmSync(this.#scratch, { recursive: true, force: true });
  }

  rollBack(): void {
    for (const undo of this.#undo.splice(0).reverse()) undo();
  }
}
