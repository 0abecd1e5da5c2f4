/** How much to ask the host for beyond what is needed. It opens after a few misses, for as long as guesses are used. */
export class GuessWindow {
  #epoch = 0;
  #misses = 0;
  #unused = 0;

  constructor(
    readonly patience: number,
    readonly most: number,
  ) {}

  /** Notes a miss, and says how many guesses may go with it. */
  missed(epoch: number): number {
    if (epoch !== this.#epoch) this.#misses = this.#unused = 0;
    this.#epoch = epoch;
    const streak = ++this.#misses - this.patience;
    return streak <= 0 || this.#unused > 4 * this.most ? 0 : Math.min(this.most, 4 ** streak);
  }

  guessed(count: number): void {
    this.#unused += count;
  }

  /** A guess that is used pays for one that is not. */
  used(): void {
    this.#unused = Math.max(0, this.#unused - 2);
  }
}
