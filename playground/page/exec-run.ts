import type { ExecResult, Sandbox, SandboxError } from 'hermitsh';
import { escapeStripper } from '../../src/base/escapes.ts';
import { make } from './dom.ts';

const MAX_SHOWN_CHARACTERS = 100_000;
const WAITING = 'waiting…';

const formatTime = (ms: number): string => (ms < 1000 ? `${ms.toFixed(1)} ms` : `${(ms / 1000).toFixed(2)} s`);

/** Gives the listener that shows a stream in `place` as it comes. */
function showStream(name: 'stdout' | 'stderr', place: HTMLElement): (piece: string) => void {
  const strip = escapeStripper();
  const heading = make('h2', {}, name);
  const body = make('pre', { className: name === 'stderr' ? 'stderr bad' : 'stdout' });
  let count = 0;
  return (piece) => {
    const text = strip(piece);
    if (count === 0) place.append(heading, body);
    const followsEnd = body.scrollTop + body.clientHeight >= body.scrollHeight - 2;
    if (count < MAX_SHOWN_CHARACTERS) body.append(text.slice(0, MAX_SHOWN_CHARACTERS - count));
    if (followsEnd) body.scrollTop = body.scrollHeight;
    count += text.length;
    if (count > MAX_SHOWN_CHARACTERS)
      heading.textContent = `${name} (the first ${MAX_SHOWN_CHARACTERS} of ${count} characters)`;
  };
}

/** One call of `exec`, and the item that shows it. */
export class ExecRun {
  readonly element: HTMLElement;
  /** Resolves when it has ended, in whatever way. */
  readonly ended: Promise<void>;
  readonly #controller = new AbortController();
  readonly #status = make('span', { className: 'status' }, WAITING);

  constructor(
    readonly sandbox: Sandbox,
    script: string,
    label: string,
  ) {
    const time = make('span', {
      className: 'time hint',
      title: 'From the call to its result, with any wait in the queue',
    });
    const stop = make('button', { type: 'button', onclick: (): void => this.stop() }, 'Stop');
    const summary = make(
      'div',
      { className: 'summary' },
      make('code', { title: script }, label),
      time,
      this.#status,
      stop,
    );
    this.element = make('li', {}, summary);
    const began = performance.now();
    this.ended = this.#run(script).then(() => {
      time.append(formatTime(performance.now() - began));
      stop.remove();
    });
  }

  showRunning(): void {
    if (this.#status.textContent === WAITING) this.#status.textContent = 'running…';
  }

  stop(): void {
    this.#controller.abort();
  }

  async #run(script: string): Promise<void> {
    const { signal } = this.#controller;
    const [onStdout, onStderr] = (['stdout', 'stderr'] as const).map((name) =>
      showStream(name, this.element.appendChild(make('div', {}))),
    );
    const showEnd = (text: string, isGood: boolean): void => {
      this.#status.textContent = text;
      this.#status.classList.add(isGood ? 'good' : 'bad');
    };
    await this.sandbox.exec(script, { signal, onStdout, onStderr }).then(
      ({ exitCode }: ExecResult) => showEnd(`exit ${exitCode}`, exitCode === 0),
      ({ code, message }: SandboxError) => {
        showEnd(code, false);
        if (!signal.aborted) this.element.append(make('p', { className: 'bad' }, message));
      },
    );
  }
}
