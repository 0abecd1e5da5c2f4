import type { ExecResult, Sandbox, SandboxError } from 'hermitsh';
import { byId, complain, make } from './dom.ts';

const FORKS = 4;
const KEPT_RUNS = 20;
const MAX_SHOWN_CHARACTERS = 100_000;

function stream(name: 'stdout' | 'stderr', result: ExecResult | undefined): Node[] {
  const text = result?.[name];
  if (!text) return [];
  const cut =
    text.length > MAX_SHOWN_CHARACTERS ? ` (the first ${MAX_SHOWN_CHARACTERS} of ${text.length} characters)` : '';
  return [
    make('h2', {}, name + cut),
    make('pre', { className: name === 'stderr' ? 'stderr bad' : 'stdout' }, text.slice(0, MAX_SHOWN_CHARACTERS)),
  ];
}

const formatTime = (ms: number): string => (ms < 1000 ? `${ms.toFixed(1)} ms` : `${(ms / 1000).toFixed(2)} s`);

async function runAndShow(sandbox: Sandbox, script: string, label: string, signal: AbortSignal): Promise<void> {
  const status = make('span', { className: 'status' }, 'waiting…');
  const time = make('span', {
    className: 'time hint',
    title: 'From the call to its result, with any wait in the queue',
  });
  const run = make(
    'li',
    {},
    make('div', { className: 'summary' }, make('code', { title: script }, label), time, status),
  );
  const runs = byId('runs');
  runs.prepend(run);
  runs.children[KEPT_RUNS]?.remove();
  const began = performance.now();
  let result: ExecResult | undefined;
  let failure: SandboxError | undefined;
  try {
    result = await sandbox.exec(script, { signal });
  } catch (error) {
    failure = error as SandboxError;
    result = failure.result as ExecResult | undefined;
    if (!signal.aborted) run.append(make('p', { className: 'bad' }, failure.message));
  }
  time.append(formatTime(performance.now() - began));
  status.textContent = failure ? failure.code : `exit ${result?.exitCode}`;
  status.classList.add(!failure && result?.exitCode === 0 ? 'good' : 'bad');
  run.append(...stream('stdout', result), ...stream('stderr', result));
}

export function offerExec(sandbox: Sandbox): void {
  const form = byId<HTMLFormElement>('exec-form');
  const script = byId<HTMLTextAreaElement>('script');
  const stop = byId<HTMLButtonElement>('stop');
  const underWay = new Set<AbortController>();
  const run = async (where: Sandbox, prefix: string): Promise<void> => {
    const controller = new AbortController();
    underWay.add(controller);
    stop.disabled = false;
    await runAndShow(where, script.value, prefix + script.value.trim().replaceAll('\n', ' ↵ '), controller.signal);
    underWay.delete(controller);
    stop.disabled = underWay.size === 0;
  };
  const runInFork = async (number: number): Promise<void> => {
    const fork = await sandbox.fork();
    await run(fork, `fork ${number}: `);
    await fork.dispose();
  };
  form.onsubmit = (event): void => {
    event.preventDefault();
    void run(sandbox, '');
  };
  script.onkeydown = (event): void => {
    if (event.key !== 'Enter' || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    form.requestSubmit();
  };
  byId('run-forks').onclick = (): void => {
    for (let number = 1; number <= FORKS; number++) runInFork(number).catch(complain);
  };
  stop.onclick = (): void => {
    // The queue first, so that ending one call does not start the next.
    for (const controller of [...underWay].reverse()) controller.abort();
  };
}
