import { Terminal } from '@xterm/headless';
import { expect, test } from 'vitest';
import { type Create, inBothModes } from '../support/runtimes.ts';
import { screenText } from '../support/screen.ts';

/** A shell on an emulated screen. */
async function open(create: Create, options = {}) {
  const sandbox = await create(options);
  const terminal = new Terminal({ cols: 80, rows: 24, allowProposedApi: true });
  const shell = await sandbox.startShell({ terminal });
  const screen = () => screenText(terminal);
  const shows = (pattern: RegExp) => expect.poll(screen, { timeout: 10_000, interval: 10 }).toMatch(pattern);
  await shows(/\$$/);
  return { sandbox, terminal, shell, shows, type: (keys: string) => terminal.input(keys) };
}

inBothModes((create) => {
  test('shellExec needs a shell', async () => {
    const sandbox = await create();
    expect(() => sandbox.shellExec('ls')).toThrow(expect.objectContaining({ code: 'NO_SHELL' }));
  });

  test('isBusy tells the prompt from whatever else would read the keys', async () => {
    const { shell, shows, type } = await open(create);
    for (const [index, command] of ['cat', 'read line', 'while :; do :; done', 'bash --norc'].entries()) {
      await expect.poll(() => shell.isBusy(), { timeout: 10_000 }).toBe(false);
      type(`echo go${index}; ${command}\r`);
      await shows(RegExp(`^go${index}$`, 'm'));
      expect(await shell.isBusy()).toBe(true);
      // The readers get input, as a ^C could come before they have begun and miss them.
      type(['\x04', '\r', '\x03', 'exit\r'][index]);
    }
    await shell.close();
    await expect(shell.isBusy()).rejects.toMatchObject({ code: 'NO_SHELL' });
  });

  test('editing, history and completion', async () => {
    const { shows, type } = await open(create, { files: { 'unmistakable.txt': 'found\n' } });
    type('echo $((6*7))x\x7f\r');
    await shows(/^42$/m);
    type('\x1b[A\x1b[D\x1b[D0\r');
    await shows(/^420$/m);
    type('cat unm\t\r');
    await shows(/^found$/m);
  });

  test('Ctrl-C stops a loop and keeps variables, and exec works meanwhile', async () => {
    const { sandbox, shows, type } = await open(create);
    sandbox.shellExec('x=kept; echo spin$((1+1)); while :; do :; done');
    await shows(/^spin2$/m);
    expect((await sandbox.exec('echo alive')).stdout).toBe('alive\n');
    type('\x03');
    await shows(/\^C\n.*\$$/);
    sandbox.shellExec('echo $? $x');
    await shows(/^130 kept$/m);
  });

  test('Ctrl-Z, bg, fg and a background read', async () => {
    const { sandbox, shows, type } = await open(create);
    sandbox.shellExec('cat');
    type('ping\r');
    await shows(/^ping\nping$/m);
    type('\x1a');
    await shows(/Stopped +cat\n.*\$$/);
    sandbox.shellExec('bg; wait; jobs -l');
    await shows(/Stopped \(tty input\) +cat\n.*\$$/);
    sandbox.shellExec('fg');
    await shows(/fg\ncat$/);
    type('pong\r');
    await shows(/^pong\npong$/m);
    type('\x04');
    await shows(/pong\n.*\$$/);
  });

  test('it shares files and processes with exec, live', async () => {
    const { sandbox, shows } = await open(create, { files: { log: 'first\n' } });
    sandbox.shellExec('tail -s 0.05 -f log & echo $! > pid; wait $!; echo ended $?');
    await shows(/^first$/m);
    await sandbox.exec('echo second >> log');
    await shows(/^second$/m);
    await sandbox.exec('kill $(cat pid)');
    await shows(/^ended 143$/m);
  });

  test('programs see the terminal and its size', async () => {
    const { sandbox, terminal, shows } = await open(create);
    terminal.resize(100, 30);
    sandbox.shellExec('tty; stty size; read word; echo "<$word>"');
    sandbox.shellExec('typed ahead');
    await shows(/^\/dev\/pts\/0\n(.*\n)?30 100\n(.*\n)?<typed ahead>$/m);
  });

  test('less and nano work', async () => {
    const { sandbox, shows, type } = await open(create);
    sandbox.shellExec('seq 100 | less');
    await shows(/^23\n:$/m);
    type('G');
    await shows(/^100\n\(END\)$/m);
    type('q');
    await shows(/\$$/);
    sandbox.shellExec('nano note');
    await shows(/GNU nano/);
    type('héllo\x0f');
    await shows(/File Name to Write/);
    type('\r');
    await shows(/Wrote 1 line/);
    type('\x18');
    await shows(/\$$/);
    expect(await sandbox.fs.readFile('note', 'utf8')).toBe('héllo\n');
  });

  test('Ctrl-D, close and dispose each end it', async () => {
    const first = await open(create);
    first.type('(exit 7)\r');
    await first.shows(/7\)\n.*\$$/);
    first.type('\x04');
    expect(await first.shell.closed).toEqual({ exitCode: 7 });
    expect(() => first.sandbox.shellExec('ls')).toThrow(expect.objectContaining({ code: 'NO_SHELL' }));

    const second = await open(create);
    second.sandbox.shellExec("sh -c 'echo go$?; sleep 100'");
    await second.shows(/^go0$/m);
    await second.shell.close();
    await expect.poll(async () => (await second.sandbox.exec('set -- /proc/[0-9]*; echo $#')).stdout).toBe('1\n');

    const third = await open(create);
    await third.sandbox.dispose();
    expect((await third.shell.closed).exitCode).toBe(137);
  });
});
