import type { Sandbox } from 'hermitsh';
import { byId, complain } from './dom.ts';
import { ExecRun } from './exec-run.ts';

const FORKS = 4;
const KEPT_RUNS = 20;

export function offerExec(sandbox: Sandbox): void {
  const form = byId<HTMLFormElement>('exec-form');
  const script = byId<HTMLTextAreaElement>('script');
  const stop = byId<HTMLButtonElement>('stop');
  let underWay: ExecRun[] = [];
  /** A sandbox runs its calls one at a time, in order. */
  const running = (): ExecRun[] =>
    underWay.filter((one) => one === underWay.find((other) => other.sandbox === one.sandbox));
  const setUnderWay = (runs: ExecRun[]): void => {
    underWay = runs;
    for (const one of running()) one.showRunning();
    stop.disabled = runs.length === 0;
  };
  const run = async (where: Sandbox, prefix: string): Promise<void> => {
    const added = new ExecRun(where, script.value, prefix + script.value.trim().replaceAll('\n', ' ↵ '));
    byId('runs').prepend(added.element);
    byId('runs').children[KEPT_RUNS]?.remove();
    setUnderWay([...underWay, added]);
    await added.ended;
    setUnderWay(underWay.filter((other) => other !== added));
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
    for (const one of running()) one.stop();
  };
}
