import ignore, { type Ignore } from 'ignore';
import { type ByteString, byteStringToText, textToByteString } from '../../base/bytes.ts';
import { folded } from '../../fs/mounted.ts';

/** The library remembers every path that it is asked about. */
const MAX_REMEMBERED = 50_000;

const loosely = (path: ByteString): string => folded(path).normalize('NFC');

/** A mount's `exclude`. Some disks take several spellings for a name, so a glob hides them all. */
export class Exclusions {
  #exact!: Ignore;
  #loose!: Ignore;
  #asked = MAX_REMEMBERED;

  constructor(readonly globs: readonly string[]) {}

  hides(path: ByteString, isFolder: boolean): boolean {
    if (path === '') return false;
    if (this.#asked++ >= MAX_REMEMBERED) {
      const options = { ignorecase: false, allowRelativePaths: true };
      this.#exact = ignore(options).add(this.globs);
      this.#loose = ignore(options).add(this.globs.map((glob) => loosely(textToByteString(glob))));
      this.#asked = 0;
    }
    const whole = isFolder ? `${path}/` : path;
    return this.#exact.ignores(byteStringToText(whole)) || this.#loose.ignores(loosely(whole));
  }
}
