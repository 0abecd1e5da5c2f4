import { type ByteString, byteStringToText, textToByteString } from '../../base/bytes.ts';
import { folded } from '../../fs/mounted.ts';
import type { HostFolder } from './backend.ts';

const MAX_FOLDERS = 256;

const inOtherCase = (text: string): string => (text === text.toUpperCase() ? text.toLowerCase() : text.toUpperCase());
const inOtherForm = (text: string): string => text.normalize(text === text.normalize('NFC') ? 'NFD' : 'NFC');
/** Only ASCII where there is some, since disks differ over the case of other letters. */
const inOtherAsciiCase = (text: string): string =>
  /[a-z]/i.test(text) ? text.replace(/[a-z]/gi, inOtherCase) : inOtherCase(text);

/** Whether a disk answers to another spelling of a name that it has. Undefined if the name has no other. */
async function answersTo(
  folder: HostFolder,
  name: ByteString,
  respell: (text: string) => string,
): Promise<boolean | undefined> {
  const text = byteStringToText(name);
  const other = respell(text);
  return other === text ? undefined : (await folder.stat(textToByteString(other)).catch(() => undefined)) !== undefined;
}

/** Finds how a disk spells a name. Those of macOS and Windows ignore case, and macOS's also the form of accents. */
export class Spellings {
  /** The members of the folders in which that had to be looked up. */
  readonly #names = new Map<ByteString, Set<ByteString>>();

  /** For a name that leads to something. Undefined if no member is spelt like it, as with Windows's short names. */
  async of(folder: HostFolder, path: ByteString, name: ByteString): Promise<ByteString | undefined> {
    if (this.#names.get(path)?.has(name)) return name;
    if (!(await answersTo(folder, name, inOtherAsciiCase)) && !(await answersTo(folder, name, inOtherForm)))
      return name;
    const names = await folder.names(true);
    this.#remember(path, names);
    const wanted = folded(name);
    return names.includes(name) ? name : names.find((other) => folded(other) === wanted);
  }

  /** Whether only their own spellings lead to a folder's members. */
  async areExact(folder: HostFolder, path: ByteString, names: readonly ByteString[]): Promise<boolean> {
    for (const [respell, mayDiffer] of [
      [inOtherAsciiCase, /[a-z\x80-\xff]/i],
      [inOtherForm, /[\x80-\xff]/],
    ] as const) {
      const telling = names.find(
        (name) => mayDiffer.test(name) && respell(byteStringToText(name)) !== byteStringToText(name),
      );
      if (telling === undefined || !(await answersTo(folder, telling, respell))) continue;
      this.#remember(path, names);
      return false;
    }
    return true;
  }

  /** The sandbox has made or removed a name. */
  changed(path: ByteString, name: ByteString, exists: boolean): void {
    this.#names.get(path)?.[exists && !/[\x80-\xff]/.test(name) ? 'add' : 'delete'](name);
  }

  forget(): void {
    this.#names.clear();
  }

  #remember(path: ByteString, names: readonly ByteString[]): void {
    if (this.#names.size >= MAX_FOLDERS) this.forget();
    this.#names.set(path, new Set(names));
  }
}
