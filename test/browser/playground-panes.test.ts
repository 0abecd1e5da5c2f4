import { execFileSync } from 'node:child_process';
import { describe, expect, test } from 'vitest';
import { names, ready, run, submit, text, texts, useSite } from './playground-page.ts';
import { BROWSERS, enter, eventually, press, screen, type Tab, useBrowser } from './tabs.ts';

const serve = useSite();

const paste = (tab: Tab, pasted: string) =>
  tab.evaluate(`void document.activeElement.dispatchEvent(
    Object.assign(new Event('paste'), { clipboardData: { getData: () => ${JSON.stringify(pasted)} } }))`);
const lastLine = async (tab: Tab) => (await screen(tab)).split('\n').at(-1);
const warnsOnClose = (tab: Tab) => tab.evaluate(`!dispatchEvent(new Event('beforeunload', { cancelable: true }))`);

/** WCAG's contrast ratio for each span of the terminal that says "ink". */
const CONTRASTS = `[...document.querySelectorAll('.xterm-rows span')].filter((span) => span.textContent === 'ink').map((span) => {
  const luminance = (colour) => colour.match(/[\\d.]+/g).slice(0, 3).reduce(
    (sum, value, at) => sum + [0.2126, 0.7152, 0.0722][at] * ((value / 255 + 0.055) / 1.055) ** 2.4, 0.05);
  const { color, backgroundColor } = getComputedStyle(span);
  const ratio = luminance(color) / luminance(backgroundColor);
  return Math.max(ratio, 1 / ratio);
})`;

describe.each(BROWSERS)("the playground's panes in %s", { timeout: 300_000 }, (name) => {
  const open = useBrowser(name);

  async function visit() {
    const tab = await open(await serve());
    await ready(tab);
    return tab;
  }

  test('an example is refused while anything but the prompt would read it', async () => {
    const tab = await visit();
    const busy: [command: string, sign: RegExp, ...leave: string[]][] = [
      ['nano README.md', /GNU nano/, 'Control+x'],
      ['less data/shells.json', /shells\.json.*$/, 'q'],
      ['echo go; cat >f', /go$/, 'Control+d'],
      ['read -p "name: "', /name:$/, 'Enter'],
      ['echo "open', />$/, 'Control+c'],
    ];
    for (const [command, sign, ...leave] of busy) {
      await enter(tab, `clear; ${command}`);
      await eventually(() => screen(tab)).toMatch(sign);
      await eventually(() => screen(tab)).not.toMatch(/clear; less/);
      await tab.evaluate('void notices.replaceChildren()');
      await tab.click('#examples button');
      await eventually(() => text(tab, '#notices')).toContain('The shell is busy');
      expect(await screen(tab)).not.toContain('cut -d');
      await press(tab, ...leave);
      await ready(tab);
    }
    await tab.keyboard.type('half a line');
    await eventually(() => lastLine(tab)).toBe('~ $ half a line');
    await tab.click('#examples button');
    await eventually(() => screen(tab)).toMatch(/~ \$ cut -d.*\n +\d+ \w/s);
  });

  test('the screen shows what will run, whatever the width of its characters', async () => {
    const tab = await visit();
    // From Unicode 6, 13 and 14, an ideograph, and a letter with a combining mark.
    for (const character of ['🎉', '🥲', '🫠', '語', 'e\u0301']) {
      await paste(tab, `echo "party ${character.repeat(3)}"`);
      await press(tab, 'Backspace', 'Backspace', 'Backspace', '!');
      await eventually(() => lastLine(tab)).toBe(`~ $ echo "party ${character}!`);
      await press(tab, 'Control+u');
      await eventually(() => lastLine(tab)).toBe('~ $');
    }
    await enter(tab, 'nano new');
    await eventually(() => screen(tab)).toContain('GNU nano');
    await paste(tab, 'party 🎉🎉🎉x');
    await press(tab, 'Backspace', 'Backspace', '!');
    await eventually(() => screen(tab)).toMatch(/^party 🎉🎉!$/mu);
  });

  test('Ctrl-V pastes, and closing the tab asks first in an editor', async () => {
    const tab = await visit();
    await tab.click('#exec-tab');
    await tab.evaluate(`void (script.value = 'nano pasted', script.focus(), script.select())`);
    await press(tab, 'Control+c', 'Shift+F6', 'Control+v');
    await eventually(() => lastLine(tab)).toBe('~ $ nano pasted');
    expect(await warnsOnClose(tab)).toBe(false);
    await press(tab, 'Enter');
    await eventually(() => screen(tab)).toContain('GNU nano');
    expect(await warnsOnClose(tab)).toBe(true);
    await press(tab, 'Control+x');
    await ready(tab);
    expect(await warnsOnClose(tab)).toBe(false);
  });

  test('a reload comes back to the same prompt and unsaved text, and stops what Exec ran', async () => {
    const tab = await visit();
    // A result waits for the store, and so for all that came before.
    const reload = () => run(tab, 'true').then(() => tab.reload());
    await enter(tab, 'kept=yes; sleep 999 &');
    await eventually(() => screen(tab)).toMatch(/^\[1\] \d+\n~ \$$/m);
    await tab.keyboard.type('echo $kept');
    await eventually(() => lastLine(tab)).toBe('~ $ echo $kept');
    await reload();
    await eventually(() => lastLine(tab)).toBe('~ $ echo $kept');
    await enter(tab, '; jobs');
    await eventually(() => screen(tab)).toMatch(/^yes\n.*Running +sleep 999/m);

    await enter(tab, 'nano notes');
    await eventually(() => screen(tab)).toContain('GNU nano');
    await tab.keyboard.type('not saved');
    await eventually(() => screen(tab)).toContain('not saved');
    await submit(tab, 'touch started; sleep 888');
    await eventually(() => names(tab)).toContain('started');
    (tab as unknown as { once(type: string, listener: unknown): void }).once('dialog', (dialog: { accept(): void }) =>
      dialog.accept(),
    );
    await tab.reload();
    await eventually(() => screen(tab)).toMatch(/GNU nano.*not saved/s);
    await tab.keyboard.type(' yet');
    await press(tab, 'Control+s', 'Control+x');
    await ready(tab);
    expect((await run(tab, 'cat notes; ps -o args= -C sleep')).stdout).toBe('not saved yet\nsleep 999\n');

    await tab.click('#terminal');
    await enter(tab, `trap '' HUP INT; echo stuck; while :; do :; done`);
    await eventually(() => lastLine(tab)).toBe('stuck');
    await tab.click('#restart');
    await ready(tab);
    expect((await run(tab, 'pgrep -c sleep')).stdout).toBe('0\n');
  });

  test('inverse text can be read in both themes, and the chosen theme lasts', async () => {
    const tab = await visit();
    const colours = ['0', '1', '30', '31', '33', '37', '90', '97', '40', '47', '38\\;5\\;231', '38\\;5\\;16'];
    await enter(tab, `clear; for c in ${colours.join(' ')}; do printf "\\e[$c;7mink\\e[m "; done; echo`);
    const background = () =>
      tab.evaluate(`getComputedStyle(document.querySelector('.hermit-terminal')).backgroundColor`);
    for (const expected of ['rgb(26, 29, 34)', 'rgb(255, 254, 252)']) {
      await tab.click('#theme');
      await eventually(background).toBe(expected);
      await eventually(async () => (await tab.evaluate(CONTRASTS)).map((ratio: number) => ratio > 4.4)).toEqual(
        colours.map(() => true),
      );
    }
    // Light is also the system's theme, so it must be kept as a choice.
    await tab.reload();
    await ready(tab);
    expect(await tab.evaluate('document.documentElement.dataset.theme')).toBe('light');
  });

  test('a home that cannot be entered still gives a shell in which to repair it', async () => {
    const tab = await visit();
    await run(tab, 'chmod -R 644 ~');
    await tab.reload();
    await ready(tab);
    await tab.click('#restart');
    await eventually(() => screen(tab)).toMatch(/Permission denied.*Starting in \/ instead.*\$$/s);
    await eventually(() => names(tab)).toEqual([expect.stringMatching(/^~.*: permission denied\.$/)]);
    await enter(tab, 'chmod -R u+X ~; cd; . .bashrc');
    await ready(tab);
    await eventually(() => names(tab)).toContain('shells.json');
  });

  test('any folder downloads with its files', async () => {
    const tab = await visit();
    await run(
      tab,
      `for d in 'C:\\temp' $'\\xff' ' -x' real; do mkdir -- "$d"; echo "in" >"./$d/file"; done; ln -s real link`,
    );
    await tab.evaluate(`void (HTMLAnchorElement.prototype.click = async function () {
      window.saved = [...new Uint8Array(await (await fetch(this.href)).arrayBuffer())];
    })`);
    await eventually(() => names(tab)).toContain('link');
    for (const title of ['C:\\\\temp', '\ufffd', ' -x', 'link']) {
      await tab.evaluate('window.saved = null');
      await tab.click(`.row[title="${title}"]`);
      await tab.click('#download');
      await eventually(() => tab.evaluate('saved')).not.toBeNull();
      expect(execFileSync('tar', ['-xzO'], { input: Buffer.from(await tab.evaluate('saved')), encoding: 'utf8' })).toBe(
        'in\n',
      );
    }
  });

  test('a chosen folder is added, and a second copy is numbered before its endings', async () => {
    const tab = await visit();
    const choose = (input: string, paths: string[]) =>
      tab.evaluate(`{
        const files = ${JSON.stringify(paths)}.map((path) =>
          Object.defineProperty(new File([path], path.split('/').at(-1)), 'webkitRelativePath', { value: path }));
        const input = document.getElementById('${input}');
        Object.defineProperty(input, 'files', { value: files, configurable: true });
        void input.dispatchEvent(new Event('change'));
      }`);
    const twice = ['a-3.7.1.min.js', 'b.tar.gz', 'c.7z', '.profile', 'v1.2'].flatMap((file) => [file, file]);
    await choose('chooser', twice);
    await eventually(() => names(tab)).toEqual(
      expect.arrayContaining(['a-3.7.1-2.min.js', 'b-2.tar.gz', 'c-2.7z', '.profile-2', 'v1.2-2']),
    );
    await choose('folder-chooser', ['data/é/deep/x', 'data/y']);
    await eventually(() => text(tab, '#notices')).toContain('Added ~/data-2');
    expect((await run(tab, 'cat data-2/é/deep/x data-2/y')).stdout).toBe('data/é/deep/xdata/y');
  });

  test('all of 5,000 names can be reached, folders first and in the order of their text', async () => {
    const tab = await visit();
    await run(tab, 'cd /tmp; touch f{1..4995} ábaco zebra Ω; mkdir zz été');
    await tab.evaluate(`void (root.value = '/tmp', root.dispatchEvent(new Event('change')))`);
    await eventually(async () => (await names(tab)).slice(0, 5)).toEqual(['été', 'zz', 'ábaco', 'f1', 'f2']);
    await eventually(async () => {
      await tab.evaluate('void tree.lastChild.scrollIntoView()');
      return (await names(tab)).slice(-3);
    }).toEqual(['f4995', 'zebra', 'Ω']);
    expect(await names(tab)).toHaveLength(5000);
  });

  test('the viewer reads UTF-16, and errors are in plain words', async () => {
    const tab = await visit();
    await run(tab, String.raw`printf '\xff\xfeh\0\xe9\0' >le; printf '\xfe\xff\0h\0\xe8' >be; ln -s nowhere broken`);
    await eventually(() => names(tab)).toContain('broken');
    for (const [file, content] of Object.entries({ le: 'hé', be: 'hè' })) {
      await tab.click(`.row[title=${file}]`);
      await eventually(() => text(tab, '#viewer-body pre:last-child')).toBe(content);
    }
    await tab.click('.row[title=broken]');
    await tab.click('#download');
    await eventually(() => text(tab, '#notices')).toBe('~/broken: no such file or directory.');
  });

  test('Exec shows output as it comes, and stopping a script starts the next', async () => {
    const tab = await visit();
    await tab.click('#exec-tab');
    for (const script of ['echo first; sleep 1000', 'echo second', 'echo third']) await submit(tab, script);
    await eventually(() => texts(tab, '#runs .stdout')).toEqual(['first\n']);
    expect(await texts(tab, '#runs .status')).toEqual(['waiting…', 'waiting…', 'running…']);
    await tab.click('#runs li:first-child button');
    await tab.click('#stop');
    await eventually(() => texts(tab, '#runs .status')).toEqual(['ABORTED', 'exit 0', 'ABORTED']);
    expect(await texts(tab, '#runs .stdout')).toEqual(['second\n', 'first\n']);
  });
});
