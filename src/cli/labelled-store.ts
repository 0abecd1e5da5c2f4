import { SandboxError, type Store } from 'hermitsh';
import { fileStore } from '../stores/file-store.ts';

/** Each record begins with a line: this, and then the label as JSON if that is new. */
const MARK = 'label';

/** A `fileStore` that also keeps what is needed to open its sandbox again. No program in the sandbox can reach that. */
export class LabelledStore<Label> implements Required<Store> {
  /** What was stored last. If it is set to another, that is stored with the next record. */
  label: Label | undefined;
  #storedLabel: string | undefined;
  #records: Uint8Array[] = [];

  /** Takes the file's lock, and reads it. `shownAs` is what errors call it. */
  static async read<Label>(path: string, shownAs = path): Promise<LabelledStore<Label>> {
    const store = new LabelledStore<Label>(fileStore(path));
    await store.file.open();
    try {
      for await (const record of (await store.file.load()) as AsyncIterable<Uint8Array>) store.#take(record);
    } catch (error) {
      await store.close();
      const { code = 'INVALID_ARGUMENT', message } = error instanceof SandboxError ? error : { message: '' };
      throw new SandboxError(code, message.replaceAll(path, shownAs) || `${shownAs} was not made by this command`);
    }
    return store;
  }

  private constructor(readonly file: Required<Store>) {}

  open(): void {}

  load(): Uint8Array[] {
    return this.#records.splice(0);
  }

  append(record: Uint8Array): Promise<void> {
    return this.#write('append', record);
  }

  replace(record: Uint8Array): Promise<void> {
    return this.#write('replace', record);
  }

  async close(): Promise<void> {
    await this.file.close();
  }

  #take(record: Uint8Array): void {
    const end = record.indexOf(0x0a);
    const line = Buffer.from(record.buffer, record.byteOffset, Math.max(end, 0));
    if (line.toString('latin1', 0, MARK.length) !== MARK) throw new Error();
    this.#storedLabel = line.toString('utf8', MARK.length) || this.#storedLabel;
    if (end > MARK.length || !this.label) this.label = JSON.parse(this.#storedLabel as string);
    this.#records.push(record.slice(end + 1));
  }

  async #write(how: 'append' | 'replace', record: Uint8Array): Promise<void> {
    const label = JSON.stringify(this.label);
    const line = `${MARK}${how === 'append' && label === this.#storedLabel ? '' : label}\n`;
    await this.file[how](Buffer.concat([Buffer.from(line), record]));
    this.#storedLabel = label;
  }
}
