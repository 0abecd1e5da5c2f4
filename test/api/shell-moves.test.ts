import { expect, onTestFinished, test, vi } from 'vitest';
import { Runtime, type Sandbox } from '../../src/index.ts';
import { workers } from '../support/visible-workers.ts';

vi.mock('#platform', () => import('../support/visible-workers.ts'));
vi.mock('../../src/preview/preview.ts', () => ({}));

const CALLS = 'for i in {1..100}; do echo $i >> log; done';

async function open() {
  const runtime = new Runtime({ slots: 1 });
  onTestFinished(() => runtime.dispose());
  const sandbox: Sandbox = await runtime.create();
  const [{ kernel }] = workers.at(-1).slot.sandboxes.values();
  let shown = '';
  const shell = await sandbox.startShell({ onOutput: (text) => (shown += text) });
  const [bash] = kernel.processes.values();
  const poll = (look: () => unknown) => expect.poll(look, { timeout: 20_000, interval: 5 });
  const isIn = (kind: string) => poll(() => bash.task?.constructor.name).toBe(kind);
  return { sandbox, shell, isIn, shows: (text: string) => poll(() => shown).toContain(text) };
}

test('a command with many system calls runs in the slot, and the next prompt is in the shell worker', async () => {
  const { sandbox, shell, isIn, shows } = await open();
  for (const round of [1, 2, 3]) {
    shell.write(`${CALLS}; read line; n=$((n + 1)); echo "<$n $line $i>"\r`);
    await isIn('VisitingShell');
    shell.write('typed\r');
    await shows(`<${round} typed 100>`);
    await isIn('RemoteShellTask');
  }
  // No call was lost in a move, or made twice.
  const numbers = Array.from({ length: 100 }, (_, at) => `${at + 1}\n`).join('');
  expect(await sandbox.fs.readFile('log', 'utf8')).toBe(numbers.repeat(3));
});

test('there it takes signals and ends as ever', async () => {
  const { shell, isIn, shows } = await open();
  shell.write('while :; do echo >> log; done\r');
  await isIn('VisitingShell');
  shell.write('\x03');
  await isIn('RemoteShellTask');
  shell.write(`trap '((n++))' USR1; for i in {1..100}; do kill -USR1 $$; done; echo "<$n>"; exit 7\r`);
  await shows('<100>');
  expect(await shell.closed).toEqual({ exitCode: 7 });
});

test('a live fork has the shell, wherever that was', async () => {
  const { sandbox, shell, isIn } = await open();
  shell.write(`${CALLS}; until [ -e go ]; do sleep 0.01; done; echo $i > result\r`);
  await isIn('VisitingShell');
  const copy = await sandbox.fork({ live: true });
  expect((await copy.exec('touch go; until [ -s result ]; do sleep 0.01; done; cat result')).stdout).toBe('100\n');
});
