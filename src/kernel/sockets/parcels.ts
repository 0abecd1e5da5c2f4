import { OpenFile } from '../files/open-file.ts';
import type { Fields, Saved } from '../state/saved.ts';

/** Open files on their way, with the bytes that they were sent with. Those are from `start` to `end` in the inbox. */
interface Parcel {
  start: number;
  end: number;
  readonly files: readonly OpenFile[];
}

const MAX_PARCELS = 256;

/** The open files that have been sent to one end of a connection, by SCM_RIGHTS. */
export class Parcels {
  readonly #waiting: Parcel[] = [];

  get isFull(): boolean {
    return this.#waiting.length >= MAX_PARCELS;
  }

  get first(): Parcel | undefined {
    return this.#waiting[0];
  }

  add(start: number, end: number, files: readonly OpenFile[]): void {
    this.#waiting.push({ start, end, files: files.map((file) => file.retain()) });
  }

  /** So many bytes have left the inbox. A parcel goes with the first of its bytes. */
  advance(count: number): void {
    for (const parcel of this.#waiting) {
      parcel.start -= count;
      parcel.end -= count;
    }
    while (this.#waiting[0]?.start < 0) for (const file of this.#waiting.shift()?.files ?? []) file.release();
  }

  save(): Fields[] {
    return this.#waiting.map((parcel) => ({ ...parcel }));
  }

  revive(saved: Saved, key: string): void {
    for (const parcel of saved.records(key))
      this.add(parcel.int('start'), parcel.int('end', parcel.int('start') + 1), parcel.objects('files', OpenFile));
  }
}
