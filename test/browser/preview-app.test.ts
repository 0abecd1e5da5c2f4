import { afterAll, describe, expect, test } from 'vitest';
import { WS_PACKAGE } from '../network/servers.ts';
import { serveFolder } from '../support/static-server.ts';
import { APP } from './preview-app.ts';
import { BROWSERS, eventually, press, type Tab, useBrowser } from './tabs.ts';

const previews = await serveFolder('dist/preview');
const empty = await serveFolder('dist/none');
const embedder = await serveFolder('.', {
  pages: {
    '/app.json': JSON.stringify({ ...APP, ...WS_PACKAGE }),
    '/index.html': `<!doctype html><title>embedder</title><iframe id="a"></iframe><iframe id="b"></iframe><script type="module">
      import { Sandbox } from './dist/browser.js';
      import node from './packages/node/dist/index.js';
      const files = await (await fetch('app.json')).json();
      const sandboxes = {};
      Object.assign(window, { paths: {}, previews: {}, keys: [] });
      addEventListener('keydown', ({ key, shiftKey, target }) => keys.push([key, shiftKey, target.id]));
      window.inFrame = (name, code, mayBeLoading) => new Promise((resolve) => {
        const { port1, port2 } = new MessageChannel();
        port1.onmessage = ({ data }) => resolve(data);
        const outer = window[name].contentWindow;
        try {
          (outer[0].length ? outer[0][0] : outer[0]).postMessage(code, '*', [port2]);
        } catch {}
        // A page that is still loading does not answer.
        if (mayBeLoading) setTimeout(resolve, 1000);
      });
      window.start = async (name) => {
        await sandboxes[name]?.dispose();
        const sandbox = sandboxes[name] = await Sandbox.create({ programs: { node }, files: { ...files, name } });
        await new Promise((resolve) => { sandbox.onPortOpen(resolve); sandbox.spawn('node', ['server.js']); });
      };
      window.showSecondPort = async (options) => {
        await new Promise((resolve) => { sandboxes.a.onPortOpen(resolve); sandboxes.a.spawn('node', ['server.js', '3001']); });
        sandboxes.a.showPreview(3001, b, options);
      };
      window.show = (name, options) => {
        paths[name] = [];
        previews[name] = sandboxes[name].showPreview(3000, window[name], { ...options, onNavigate: (path) => paths[name].push(path) });
      };
    </script>`,
  },
});
afterAll(() => Promise.all([previews, empty, embedder].map((server) => server.close())));

const NOTICES = `[...document.querySelector('hermitsh-notices')?.shadowRoot.querySelectorAll('li') ?? []].map((one) => one.textContent)`;
const WHOAMI = `fetch('/whoami').then((response) => response.json())`;
/** A browser that blocks third-party cookies allows a service worker only in a frame of the same site. */
const onHost = (url: string, host = 'site.localhost') => url.replace('127.0.0.1', host);
const MODES = {
  'with no origin': undefined,
  'on an origin for each sandbox': onHost(previews.url, '*.site.localhost'),
};

describe.each(BROWSERS)('an app in a preview in %s', (browser) => {
  const open = useBrowser(browser);
  let tab: Tab;

  function frameOf(name: string) {
    const run = (code: string, mayBeLoading = false) =>
      tab.evaluate(`inFrame('${name}', ${JSON.stringify(code)}, ${mayBeLoading})`);
    const reaches = (title: unknown) => eventually(() => run('!window.stale && document.title', true)).toEqual(title);
    const later = (code: string) => run(`window.stale = true; void setTimeout(() => { ${code} })`);
    return { run, reaches, later };
  }
  const [a, b] = [frameOf('a'), frameOf('b')];

  /** Shows the apps of two new sandboxes, at once. */
  async function showBoth(origin?: string) {
    tab ??= await open(onHost(embedder.url), { shared: true });
    await eventually(() => tab.evaluate('typeof show')).toBe('function');
    await tab.evaluate(`Promise.all([start('a'), start('b')])`);
    await tab.evaluate(`for (const name of 'ab') show(name, ${JSON.stringify({ origin, keys: ['F6'] })})`);
    await Promise.all([a, b].map((frame) => frame.reaches(origin ? '/' : 'srcdoc')));
  }

  test('the code for previews is fetched on first use', async () => {
    const fetches = () => embedder.requests.filter((path) => path.includes('preview')).length;
    const before = fetches();
    tab ??= await open(onHost(embedder.url), { shared: true });
    await eventually(() => tab.evaluate('typeof show')).toBe('function');
    await tab.evaluate(`start('a')`);
    expect(fetches()).toBe(before);
    await tab.evaluate(`show('a', {})`);
    await eventually(fetches).toBe(before + 1);
  });

  describe.each(Object.entries(MODES))('%s', (_, origin) => {
    const home = (path: string) => (origin ? path : 'srcdoc');

    test('storage and cookies last from page to page, and each sandbox has its own', async () => {
      await showBoth(origin);
      await a.run(`sessionStorage.tab = 'a'; document.cookie = 'theme=dárk; max-age=60'`);
      await a.later('login.click()');
      await a.reaches(home('/home'));
      await a.run(`document.cookie = 'user=mallory'`);
      const stored = '[{ ...localStorage }, { ...sessionStorage }, document.cookie]';
      expect(await a.run(stored)).toEqual([{ visits: '2' }, { tab: 'a' }, 'theme=dárk; seen=true']);
      expect(await a.run(WHOAMI)).toEqual(['a', expect.stringMatching(/^theme=d.+rk; user=ann; seen=true$/)]);
      expect(await b.run(stored)).toEqual([{ visits: '1' }, {}, '']);
      expect(await b.run(WHOAMI)).toEqual(['b', null]);
      expect(await a.run(`fetch('/whoami', { credentials: 'omit' }).then((one) => one.json())`)).toEqual(['a', null]);
      expect(await a.run(`fetch('/logout').then(() => document.cookie)`)).toBe('theme=dárk');
      expect(await a.run(`localStorage.big = 'x'.repeat(6e6)`)).toBe('threw QuotaExceededError');
      await a.run('window.stale = true');
      await tab.evaluate('previews.a.reload()');
      await a.reaches(home('/home'));
      expect(await a.run(stored)).toEqual([{ visits: '3' }, { tab: 'a' }, 'theme=dárk']);
      expect(await tab.evaluate('[localStorage.length, document.cookie]')).toEqual([0, '']);
      for (const code of ['top.document.title', 'top.show', 'parent.parent.document.title', `top.location = '/x'`])
        expect(await a.run(code), code).toMatch(/^threw /);
    });

    test('WebSocket and EventSource reach the server, and keys reach the embedding page', async () => {
      await showBoth(origin);
      const talk = (url: string, messages: string) => `new Promise((resolve) => {
        const [socket, sent, seen] = [new WebSocket(${url}, 'chat'), [${messages}], []];
        socket.binaryType = 'arraybuffer';
        socket.onopen = () => { seen.push(socket.protocol); sent.forEach((one) => socket.send(one)); };
        socket.onmessage = ({ data }) =>
          seen.push(data instanceof ArrayBuffer ? [...new Uint8Array(data)] : data) > sent.length && socket.close(4001, 'bye');
        socket.onerror = () => seen.push('error');
        socket.onclose = ({ code, reason, wasClean }) => resolve([...seen, code, reason, wasClean]);
      })`;
      await a.run(`document.cookie = 'c=1'`);
      const echoed = await a.run(
        talk(`'ws://' + location.host + '/ws'`, `new Blob(['A']), 'é', Uint8Array.of(0, 255), 'cookie'`),
      );
      expect(echoed).toEqual(['chat', [65], 'é', [0, 255], 'c=1', 4001, 'bye', true]);
      expect(await a.run(talk(`'ws://localhost:3001/'`, ''))).toEqual(['error', 1006, '', false]);
      expect(await a.run(NOTICES)).toContain('ws://localhost:3001/, which is not on its server');

      await a.run(`new Promise((resolve) => { new WebSocket('/ws').onopen = () => resolve(); })`);
      await a.later('document.forms[0].requestSubmit()');
      await a.reaches(home('/search?q=a+b'));
      await eventually(async () => (await a.run(talk(`'ws://localhost:3000/'`, `'others'`)))[1]).toBe('0');

      const events = `new Promise((resolve) => {
        const [source, seen] = [new EventSource('/events'), []];
        source.addEventListener('tick', ({ data }) => seen.push(data) === 2 && (source.close(), resolve(seen)));
      })`;
      expect(await a.run(events)).toEqual(['after undefined', 'after 7']);

      await tab.evaluate('keys.length = 0');
      await tab.click('#b');
      await press(tab, 'x', 'Shift+F6');
      await eventually(() => tab.evaluate('keys')).toEqual([['F6', true, 'b']]);
    });

    test.runIf(origin)('the page has a real address', async () => {
      await showBoth(origin);
      expect(await a.run('[document.compatMode, document.documentElement.lang]')).toEqual(['CSS1Compat', 'en']);
      await a.run('about.click()');
      await a.reaches('/about');
      await a.later('location.reload()');
      await a.reaches('/about');
      expect(await a.run('history.state')).toEqual({ n: 1 });
      await a.later(`location.href = '/next?x=1#y'`);
      await a.reaches('/next?x=1');
      await a.later('blank.click()');
      await a.reaches('/blank');
      expect(await tab.evaluate('paths.a.filter((path, at, all) => path !== all[at - 1])')).toEqual([
        '/',
        '/about',
        '/next?x=1#y',
        '/blank',
      ]);
      await b.run('about.click(); history.back()');
      await b.reaches('/');

      (tab as unknown as { once(type: string, listener: unknown): void }).once('dialog', (dialog: { accept(): void }) =>
        dialog.accept(),
      );
      expect(await a.run(`confirm('Sure?')`)).toBe(true);

      await a.run('away.click()');
      expect(await a.run(NOTICES)).toEqual(['https://example.invalid/, which is not on its server']);
      expect(await a.run(`fetch('${empty.url}out').then(() => 'loaded')`)).toBe('threw TypeError');
      expect(empty.requests).not.toContain('/out');
    });

    test.runIf(origin)('two sandboxes that move at once keep their servers and their databases', async () => {
      await showBoth(origin);
      for (let round = 0; round < 3; round++) {
        await Promise.all([a, b].map((frame) => frame.later('login.click()')));
        await Promise.all([a, b].map((frame) => frame.reaches('/home')));
        expect([(await a.run(WHOAMI))[0], (await b.run(WHOAMI))[0]]).toEqual(['a', 'b']);
      }
      const origins = await Promise.all([a, b].map((frame) => frame.run('origin')));
      expect(origins[0]).not.toBe(origins[1]);
      const write = `Promise.all([database('notes'), caches.open('c').then((cache) => cache.put('/k', new Response('v')))])`;
      expect((await a.run(write))[0]).toBe('notes');
      const read = `Promise.all([caches.keys(), caches.match('/k').then((found) => !!found),
        new Promise((resolve) => { new Worker('/worker.js').onmessage = ({ data }) => resolve(data); })])`;
      expect(await a.run(read)).toEqual([['c'], true, [['notes'], true]]);
      expect(await b.run(read)).toEqual([[], false, [[], true]]);

      const list = 'indexedDB.databases().then((all) => all.map(({ name }) => name))';
      const inBlob = (type: string) => `new Promise((resolve) => {
        const url = URL.createObjectURL(new Blob([${JSON.stringify(`${list}.then(postMessage)`)}], { type: 'text/javascript' }));
        new Worker(url, { type: '${type}' }).onmessage = ({ data }) => resolve(data);
        URL.revokeObjectURL(url);
      })`;
      const markup = JSON.stringify(
        `<script>${list}.then((names) => parent.tell([names, localStorage.mine ?? null]))</script>`,
      );
      const inFrame = (properties: string) => `new Promise((resolve) => {
        window.tell = resolve;
        document.body.append(Object.assign(document.createElement('iframe'), ${properties}));
      })`;
      await a.run(`localStorage.mine = 'a'`);
      for (const [frame, names, mine] of [
        [a, ['notes'], 'a'],
        [b, [], null],
      ] as const) {
        for (const type of ['classic', 'module']) expect(await frame.run(inBlob(type)), type).toEqual(names);
        const blank = `document.body.appendChild(document.createElement('iframe')).contentWindow.${list}`;
        expect(await frame.run(blank)).toEqual(names);
        for (const properties of [
          `{ srcdoc: ${markup} }`,
          `{ src: URL.createObjectURL(new Blob([${markup}], { type: 'text/html' })) }`,
        ])
          expect(await frame.run(inFrame(properties)), properties).toEqual([names, mine]);
      }
    });

    test.runIf(origin)('two ports of one sandbox that move at once keep their servers', async () => {
      await showBoth(origin);
      await b.run('window.stale = true');
      await tab.evaluate(`showSecondPort(${JSON.stringify({ origin })})`);
      await b.reaches('/');
      for (let round = 0; round < 3; round++) {
        await Promise.all([a, b].map((frame) => frame.later('login.click()')));
        await Promise.all([a, b].map((frame) => frame.reaches('/home')));
        expect([(await a.run(WHOAMI))[0], (await b.run(WHOAMI))[0]]).toEqual(['a', '3001']);
      }
    });
  });

  test('with no origin, the frame says what the page could not have', async () => {
    await showBoth();
    await a.run(
      `confirm('Sure?'); away.click(); new Image().src = '${empty.url}image'; history.pushState(null, '', '/b')`,
    );
    await a.run(`database('notes')`);
    await eventually(async () => (await a.run(NOTICES)).sort()).toEqual([
      'IndexedDB',
      'a dialog, for confirm("Sure?")',
      'a real address, for history.pushState',
      'a real address, for location.pathname',
      `${empty.url}image, which is not on its server`,
      'https://example.invalid/, which is not on its server',
    ]);
    await a.later(`location.href = '/next'`);
    // No script of the page's is left to ask.
    const outerFrames = () => (tab as unknown as { mainFrame(): { childFrames(): Tab[] } }).mainFrame().childFrames();
    const texts = () => Promise.all(outerFrames().map((frame) => frame.evaluate('document.body.innerText')));
    await eventually(texts).toContainEqual(expect.stringContaining('The page assigned to location'));
  });

  test('an origin that cannot work is refused, or the page is shown without it', async () => {
    await showBoth();
    const notices = async () => String(await a.run(NOTICES, true));
    const failure = (origin: string) =>
      tab.evaluate(`(() => { try { show('a', { origin: '${origin}' }) } catch (error) { return error.message } })()`);
    const shared = [onHost(embedder.url), previews.url, onHost(previews.url), 'https://preview.example.invalid'];
    for (const origin of [...shared, 'https://*.a.invalid/folder', 'http://*.invalid', 'https://a.*.invalid'])
      expect(await failure(origin)).toMatch(/with a \* so that sandboxes share no storage/);
    await failure(onHost(empty.url, '*.site.localhost'));
    await eventually(notices).toContain("/hermitsh-preview.html, from hermitsh's dist/preview, did not load");

    // Playwright's windows are private ones, which block third-party cookies.
    await failure(onHost(previews.url, '*.localhost'));
    if (browser === 'chromium') await eventually(notices).toContain('the browser refused a service worker');
    else await a.reaches('/');
  });
});
