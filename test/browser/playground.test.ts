import { execFileSync } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { buildSite, SINGLE_FILE_NAME } from '../../playground/build/site.ts';
import { serveFolder } from '../support/static-server.ts';
import { names, ready, run, text, texts } from './playground-page.ts';
import { BROWSERS, enter, eventually, press, screen, useBrowser } from './tabs.ts';

const folder = mkdtempSync(join(tmpdir(), 'hermitsh-playground-'));
const site = join(folder, 'below');
beforeAll(() => buildSite(site));
afterAll(() => rmSync(folder, { recursive: true }));

const assetNamed = (stem: string) => readdirSync(join(site, 'assets')).find((name) => name.startsWith(stem)) as string;

test('the page links to the source of its programs, beside it or where the publisher says', async () => {
  const linkIn = (path: string) => /id="sources" href="(.*?)"/.exec(readFileSync(path, 'utf8'))?.[1] as string;
  const listing = execFileSync('tar', ['-tf', join(site, linkIn(join(site, 'index.html')))], { encoding: 'utf8' });
  for (const part of [/bash_.*\.orig\.tar/, /glibc_.*\.dsc/, /playground\/page\/main\.ts/])
    expect(listing).toMatch(part);

  const other = join(folder, 'other');
  await buildSite(other, { sourcesUrl: 'https://example.com/a?b="c"&d' });
  expect(linkIn(join(other, SINGLE_FILE_NAME))).toBe('https://example.com/a?b=&#34;c&#34;&#38;d');
  expect(readdirSync(other)).not.toContain('hermitsh-sources.tar');
});

describe.each(BROWSERS)('the playground in %s', { timeout: 300_000 }, (name) => {
  const open = useBrowser(name);

  /** Each server is a new origin, with nothing stored. */
  async function visit() {
    const server = await serveFolder(folder);
    onTestFinished(() => server.close());
    const url = `${server.url}below/`;
    const tab = await open(url);
    await ready(tab);
    return { tab, server, url };
  }

  test('the tree and the viewer follow the shell, and names and output stay text', async () => {
    const { tab } = await visit();
    const markup = '<img src=x onerror=alert(1)>';
    await enter(tab, `f='${markup}'; echo "$f" >"$f"; echo odd >$'a\\n\\xff'`);
    await eventually(() => names(tab)).toEqual(expect.arrayContaining([markup, 'a\\u000a\ufffd']));
    await tab.click(`.row[title="${markup}"]`);
    await eventually(() => text(tab, '#viewer-body pre:last-child')).toBe(`${markup}\n`);
    expect(await run(tab, `echo more >>'${markup}'; ls -d '<'*; echo '<img>' >&2; exit 3`)).toEqual({
      status: 'exit 3',
      stdout: `${markup}\n`,
      stderr: '<img>\n',
    });
    expect(await text(tab, '#runs .time')).toMatch(/^[\d.]+ m?s$/);
    await eventually(() => text(tab, '#viewer-body pre:last-child')).toBe(`${markup}\nmore\n`);
    expect(await tab.evaluate('document.images.length')).toBe(0);
    await tab.click('.row[title^="a\\\\u"]');
    await eventually(() => text(tab, '#viewer-body pre:last-child')).toBe('odd\n');
    await run(tab, 'rm a*');
    await eventually(() => text(tab, '#viewer-body')).toBe('This file does not exist.');
  });

  test('the keyboard alone reaches each pane, and the queue shows calls that wait', async () => {
    const { tab } = await visit();
    await eventually(() => names(tab)).toContain('shells.json');
    await press(tab, 'Shift+F6');
    expect(await tab.evaluate('document.activeElement.textContent')).toBe('Pipeline');
    await press(tab, 'Shift+F6', 'ArrowDown', 'Enter');
    await eventually(() => text(tab, '#viewer-path')).toBe('~/data/shells.json');
    await press(tab, 'ArrowLeft', 'ArrowLeft');
    await eventually(() => names(tab)).not.toContain('shells.json');
    await press(tab, 'F6', 'F6', 'F6', 'ArrowRight', 'Tab', 'Control+a');
    await tab.keyboard.type('sleep 1000');
    await press(tab, 'Control+Enter', 'Control+Enter', 'Control+Enter');
    await eventually(() => text(tab, '#queue')).toBe('1 running, 2 queued');
    expect(await texts(tab, '.slot.working')).toEqual(['1']);
    await press(tab, 'Tab', 'Tab', 'Tab');
    for (const queue of ['1 running, 1 queued', '1 running, 0 queued', '0 running, 0 queued']) {
      await press(tab, 'Enter');
      await eventually(() => text(tab, '#queue')).toBe(queue);
    }
    await eventually(() => texts(tab, '#runs .status')).toEqual(['ABORTED', 'ABORTED', 'ABORTED']);

    await press(tab, 'Shift+F6');
    await enter(tab, 'exit 7');
    await eventually(() => screen(tab)).toMatch(/status 7\. Press a key for a new shell\.$/);
    await press(tab, 'q');
    await ready(tab);
  });

  test('files are dropped in without overwriting, and come out again', async () => {
    const { tab } = await visit();
    await eventually(() => names(tab)).toContain('data');
    await tab.evaluate(`{
      const dataTransfer = new DataTransfer();
      dataTransfer.items.add(new File([new Uint8Array([0, 255, 13, 10])], 'shells.json'));
      const drop = Object.defineProperty(new Event('drop', { bubbles: true }), 'dataTransfer', { value: dataTransfer });
      document.querySelector('.row[title=data]').dispatchEvent(drop);
      HTMLAnchorElement.prototype.click = async function () {
        window.saved = [this.download, [...new Uint8Array(await (await fetch(this.href)).arrayBuffer())]];
      };
      undefined;
    }`);
    const download = async (title: string, as: string) => {
      await tab.click(`.row[title="${title}"]`);
      await tab.click('#download');
      await eventually(() => tab.evaluate('window.saved?.[0]')).toBe(as);
      return Buffer.from(await tab.evaluate('saved[1]'));
    };
    await eventually(() => names(tab)).toContain('shells-2.json');
    expect([...(await download('shells-2.json', 'shells-2.json'))]).toEqual([0, 255, 13, 10]);
    const listed = execFileSync('tar', ['-tz'], { input: await download('data', 'data.tar.gz'), encoding: 'utf8' });
    expect(listed.trim().split('\n').sort()).toEqual(
      ['', 'shells-2.json', 'shells.json', 'sightings.csv'].map((file) => `./data/${file}`),
    );
  });

  test('after one visit the files, every program and every example work with the server gone', async () => {
    const { tab, server } = await visit();
    await run(tab, 'echo kept >note; chmod 600 note; ln -s note link');
    await eventually(() => text(tab, '#offline')).toBe('Works offline');
    await server.close();
    await tab.reload();
    await ready(tab);
    expect((await run(tab, 'cat link; stat -c %a note')).stdout).toBe('kept\n600\n');
    expect((await run(tab, 'grep -m1 -o bash/COPYRIGHT /usr/share/doc/licences.txt')).stdout).toBe('bash/COPYRIGHT\n');
    const assets = JSON.stringify(readdirSync(join(site, 'assets')));
    const stored = `Promise.all(${assets}.map((name) => fetch('assets/' + name, { cache: 'no-store' }).then(({ ok }) => ok)))`;
    expect(await tab.evaluate(stored)).not.toContain(false);

    const labels = await texts(tab, '#examples button');
    expect(labels).toEqual(expect.arrayContaining(['Pipeline', 'nano', 'Web server']));
    await enter(tab, `PS1='$? \\#> '`);
    for (const [index, label] of labels.entries()) {
      await eventually(() => screen(tab)).toMatch(new RegExp(`\\n0 ${index + 2}>$`));
      await tab.click(`#examples button:nth-child(${index + 1})`);
      if (label !== 'nano') continue;
      await eventually(() => screen(tab)).toContain('GNU nano');
      await press(tab, 'Control+x');
    }
    await eventually(() => tab.evaluate('!preview.hidden && frame.contentWindow.length')).toBe(1);
  });

  test("two tabs keep each other's files", async () => {
    const { tab: first, url } = await visit();
    await run(first, 'echo first >mine');
    const second = await open(url);
    await ready(second);
    await eventually(() => second.evaluate('workspace.value')).toBe('2');
    await run(second, 'echo second >mine');
    for (const [tab, content] of [
      [first, 'first\n'],
      [second, 'second\n'],
    ] as const) {
      await tab.bringToFront();
      await tab.reload();
      await ready(tab);
      expect((await run(tab, 'cat mine')).stdout).toBe(content);
    }

    await second.click('#erase');
    await second.click('[value=erase]');
    await eventually(() =>
      names(second).then(
        (all) => all.includes('data') && !all.includes('mine'),
        () => false,
      ),
    ).toBe(true);
    await first.close();
    await eventually(() => texts(second, '#workspace option')).toContain('Workspace 1');
    await second.evaluate(`setTimeout(() => { workspace.value = '1'; workspace.dispatchEvent(new Event('change')); })`);
    await eventually(() => names(second).catch(() => [])).toContain('mine');
    expect((await run(second, 'cat mine')).stdout).toBe('first\n');
  });

  test('a new workspace is empty, and a busy one is refused', async () => {
    const { tab: first, url } = await visit();
    const choose = (label: string) =>
      first.evaluate(`void setTimeout(() => {
        workspace.selectedIndex = [...workspace.options].findIndex(({ text }) => text === '${label}');
        workspace.dispatchEvent(new Event('change'));
      })`);
    const second = await open(url);
    await ready(second);
    await run(second, 'echo second >mine');
    await first.bringToFront();
    await first.evaluate(`void (window.stayed = true, dispatchEvent(new Event('focus')))`);
    await eventually(() => texts(first, '#workspace option')).toContain('Workspace 2');
    await choose('Workspace 2');
    await eventually(() => text(first, '#notices')).toContain('Workspace 2 is open in another tab');
    expect(await first.evaluate('[workspace.value, stayed]')).toEqual(['1', true]);

    await second.close();
    await choose('New workspace');
    await eventually(() => first.evaluate('!window.stayed && workspace.value').catch(() => '')).toBe('3');
    await ready(first);
    expect((await run(first, 'ls mine')).status).toBe('exit 2');
  });

  test('a newer site shows its progress, and is offered only once it is stored', async () => {
    const pages: Record<string, string> = {};
    let gate: Promise<void> | undefined;
    const server = await serveFolder(folder, { pages, hold: (path) => path.endsWith('/newer.bin') && gate });
    onTestFinished(() => server.close());
    const tab = await open(`${server.url}below/`);
    await eventually(() => text(tab, '#offline')).toBe('Works offline');

    // The same site, but that jq has changed.
    const [script, jq] = ['page-', 'jq-'].map(assetNamed);
    const newer = (path: string) =>
      readFileSync(join(site, path), 'utf8').replaceAll(script, 'newer.js').replaceAll(jq, 'newer.bin');
    pages['/below/index.html'] = newer('index.html');
    pages['/below/service-worker.js'] = newer('service-worker.js');
    pages['/below/assets/newer.js'] = newer(`assets/${script}`);
    const reloadWith = async (path: string) => {
      server.requests.length = 0;
      await tab.reload();
      await eventually(() => server.requests).toContain(path);
    };
    // A file is missing, so the stored site stays.
    await reloadWith('/below/assets/newer.bin');
    await eventually(() => tab.evaluate('navigator.serviceWorker.ready.then((one) => one.installing)')).toBe(null);
    await eventually(() => text(tab, '#offline')).toBe('Works offline');
    expect((await run(tab, 'jq -n 1')).stdout).toBe('1\n');

    let openGate!: () => void;
    gate = new Promise((resolve) => {
      openGate = resolve;
    });
    pages['/below/assets/newer.bin'] = readFileSync(join(site, 'assets', jq)) as never;
    await reloadWith('/below/assets/newer.bin');
    await eventually(() => text(tab, '#offline')).toMatch(/^Storing a newer version: 9\d%$/);
    // A page that opens while the browser is already storing it says so too.
    await tab.reload();
    await eventually(() => text(tab, '#offline')).toMatch(/^Storing a newer version: 9\d%$/);
    openGate();
    await eventually(() => text(tab, '#offline')).toBe('Reload to update');
    await server.close();
    await tab.reload();
    await ready(tab);
    expect(await tab.evaluate('document.scripts[0].src')).toMatch(/newer\.js$/);
    expect((await run(tab, 'jq -n 1+1')).stdout).toBe('2\n');
    await eventually(() => text(tab, '#offline')).toBe('Works offline');
  });

  test('a site that lacks a program does not claim to work offline, and says why the program is missing', async () => {
    const [script, jq] = ['page-', 'jq-'].map(assetNamed);
    const pages = Object.fromEntries(
      ['service-worker.js', `assets/${script}`].map((path) => [
        `/below/${path}`,
        readFileSync(join(site, path), 'utf8').replaceAll(jq, 'missing.bin'),
      ]),
    );
    const server = await serveFolder(folder, { pages });
    onTestFinished(() => server.close());
    const tab = await open(`${server.url}below/`);
    await eventually(() => text(tab, '#offline')).toBe('Online only');
    await run(tab, 'jq -n 1');
    expect(await text(tab, '#notices')).toMatch(/^jq could not be loaded\. Check the connection/);
  });

  test('a save that fails is announced, leaves the files in sight, and is made up for by the next', async () => {
    const { tab } = await visit();
    await tab.evaluate(`void (window.add = IDBObjectStore.prototype.add, IDBObjectStore.prototype.add = function () {
      this.transaction.abort();
      return add.apply(this, arguments);
    })`);
    await enter(tab, 'echo one >a');
    await eventually(() => tab.evaluate('!unsaved.hidden && unsaved.textContent')).toMatch(/not being saved/);
    await enter(tab, 'while :; do echo >>log; sleep 0.01; done & sleep 0.5; touch later');
    await eventually(() => names(tab)).toEqual(expect.arrayContaining(['a', 'log', 'later']));
    await tab.click('.row[title=a]');
    await eventually(() => text(tab, '#viewer-body pre:last-child')).toBe('one\n');
    await tab.click('#terminal');
    await enter(tab, 'kill %1; wait; rm log');
    await eventually(() => names(tab)).not.toContain('log');
    await tab.evaluate('void (IDBObjectStore.prototype.add = add)');
    await enter(tab, 'echo two >b');
    await eventually(() => tab.evaluate('unsaved.hidden')).toBe(true);
    await run(tab, ':');
    await tab.reload();
    await ready(tab);
    expect((await run(tab, 'cat a b')).stdout).toBe('one\ntwo\n');
  });

  test('the single file opens from disk and keeps its files', async () => {
    const tab = await open(pathToFileURL(join(site, SINGLE_FILE_NAME)).href);
    await ready(tab);
    expect((await run(tab, `echo '[1, 2]' | jq add | tee sum`)).stdout).toBe('3\n');
    await tab.reload();
    await ready(tab);
    await enter(tab, 'cat sum');
    await eventually(() => screen(tab)).toMatch(/\n3\n~ \$$/);
    expect(
      await tab.evaluate(
        `performance.getEntriesByType('resource').filter(({ name }) => !/^(data|blob):/.test(name)).length`,
      ),
    ).toBe(0);
  });
});
