import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, beforeEach, describe, expect, test, vi } from 'vitest';
import { serveFolder } from '../support/static-server.ts';
import { enter, eventually, press, screen, type Tab, useBrowser } from './tabs.ts';

const server = await serveFolder('dist', {
  pages: {
    '/xterm.js': readFileSync('node_modules/@xterm/xterm/lib/xterm.mjs', 'utf8'),
    '/xterm.css': readFileSync('node_modules/@xterm/xterm/css/xterm.css', 'utf8'),
    '/index.html': `<!doctype html><link rel="stylesheet" href="xterm.css"><body><script type="module">
      import { Runtime } from './browser.js';
      import { Terminal } from './xterm.js';
      window.terminal = new Terminal({ cols: 80, rows: 24 });
      terminal.open(document.body);
      terminal.focus();
      const lines = Array.from({ length: 100 }, (_, index) => 'line ' + (index + 1) + '\\n').join('');
      const runtime = new Runtime({ workers: location.search === '?true' });
      window.start = async () => {
        await window.sandbox?.dispose();
        await new Promise((resolve) => terminal.write('\\x1bc', resolve));
        terminal.resize(80, 24);
        window.sandbox = await runtime.create({ files: { '.bashrc': "PS1='$ '", 'long-file.txt': lines } });
        window.shell = await sandbox.startShell({ terminal });
      };
    </script>`,
  },
});
afterAll(() => server.close());
const open = useBrowser('chromium');

describe.each([true, false])('bash in xterm.js, with workers: %s', (workers) => {
  let tab: Tab;
  beforeAll(async () => {
    tab = await open(`${server.url}?${workers}`, { shared: true });
  });
  afterAll(() => tab?.close());

  const shows = (pattern: RegExp) => eventually(() => screen(tab)).toMatch(pattern);
  beforeEach(async () => {
    await tab.evaluate('start()');
    await vi.waitFor(async () => expect(await screen(tab)).toBe('$'), { timeout: 60_000 });
  });

  test('editing, history and completion', async () => {
    expect(await tab.evaluate('[crossOriginIsolated, typeof SharedArrayBuffer]')).toEqual([false, 'undefined']);
    await tab.keyboard.type('cho wrld é!!');
    await press(tab, 'Backspace', 'Backspace', ...Array(5).fill('ArrowLeft'), 'o', 'Control+a', 'e', 'Enter');
    await shows(/^\$ echo world é\nworld é\n\$$/);
    await press(tab, 'ArrowUp');
    await enter(tab, ' again');
    await shows(/\nworld é again\n\$$/);
    await tab.keyboard.type('sha25\t');
    await shows(/\$ sha256sum$/);
    await press(tab, 'Control+u');
    await enter(tab, 'wc -l lo\t');
    await shows(/\n100 long-file.txt\n\$$/);
    await press(tab, 'Control+r');
    await tab.keyboard.type('aga');
    await shows(/\(reverse-i-search\)`aga': echo world é again$/);
    await press(tab, 'Enter');
    await shows(/txt\n\$ echo world é again\nworld é again\n\$$/);
  });

  test('Ctrl-C stops a loop, which neither loses variables nor holds up exec', async () => {
    await enter(tab, 'kept=42; echo spinning; while :; do :; done');
    await shows(/\nspinning$/);
    expect(await tab.evaluate(`sandbox.exec('echo $((6 * 7))')`)).toEqual({ stdout: '42\n', stderr: '', exitCode: 0 });
    await press(tab, 'Control+c');
    await shows(/\^C\n\$$/);
    await enter(tab, 'echo $? $kept');
    await shows(/\n130 42\n\$$/);
  });

  test('Ctrl-Z, fg and Ctrl-D', async () => {
    await enter(tab, 'tr a-z A-Z');
    await enter(tab, 'one');
    await shows(/\nONE$/);
    await press(tab, 'Control+z');
    await shows(/\^Z\n\[1\]\+ {2}Stopped +tr a-z A-Z\n\$$/);
    await enter(tab, 'fg');
    await shows(/fg\ntr a-z A-Z$/);
    await enter(tab, 'two');
    await shows(/\nTWO$/);
    await press(tab, 'Control+d');
    await shows(/\nTWO\n\$$/);
    await press(tab, 'Control+d');
    expect(await tab.evaluate('shell.closed')).toEqual({ exitCode: 0 });
  });

  test('a line typed while a command runs is kept for the shell', async () => {
    await enter(tab, 'echo waiting; until [ -e go ]; do sleep 0.05; done');
    await shows(/\nwaiting$/);
    await enter(tab, 'echo $((1 + 2))');
    await tab.evaluate(`sandbox.fs.writeFile('go', '')`);
    await shows(/\n3\n\$$/);
  });

  test('less pages, searches, follows a resize and restores the screen', async () => {
    await enter(tab, 'less long-file.txt');
    await shows(/^line 1\n.*\nline 23\nlong-file.txt$/s);
    await press(tab, 'Space');
    await shows(/^line 24\n/);
    await enter(tab, '/line 70');
    await shows(/^line 70\n.*\nline 92\n:$/s);
    await tab.evaluate('terminal.resize(60, 10)');
    await shows(/^line 70\n.*\nline 78\n:$/s);
    await press(tab, 'q');
    await shows(/^\$ less long-file.txt\n\$$/);
  });

  test('nano edits and saves', async () => {
    await enter(tab, 'nano note.txt');
    await shows(/GNU nano.*\^X Exit/s);
    await tab.keyboard.type('second ü');
    await press(tab, 'Home');
    await enter(tab, 'first');
    await press(tab, 'Control+o');
    await shows(/File Name to Write: note.txt/);
    await press(tab, 'Enter');
    await shows(/Wrote 2 lines/);
    await press(tab, 'Control+x');
    await shows(/^\$ nano note.txt\n\$$/);
    expect(await tab.evaluate(`sandbox.fs.readFile('note.txt', 'utf8')`)).toBe('first\nsecond ü\n');
  });
});
