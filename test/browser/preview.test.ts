import { afterAll, describe, expect, test } from 'vitest';
import { serveFolder } from '../support/static-server.ts';
import { SITE } from './preview-site.ts';
import { BROWSERS, eventually, type Tab, useBrowser } from './tabs.ts';

// The sandbox listens on the same number as this real server, which would see any request that escaped the relay.
const outside = await serveFolder('dist/none');
const port = Number(new URL(outside.url).port);
const OTHER_PORT = 8081;

const server = await serveFolder('dist', {
  pages: {
    '/site.json': JSON.stringify(SITE),
    '/index.html': `<!doctype html><title>embedder</title><iframe></iframe><script type="module">
      import { Sandbox } from './browser.js';
      const frame = document.querySelector('iframe');
      window.inFrame = (code) => new Promise((resolve) => {
        const { port1, port2 } = new MessageChannel();
        port1.onmessage = ({ data }) => resolve(data);
        if (frame.contentWindow.length) frame.contentWindow[0].postMessage(code, '*', [port2]);
        // A page that is still loading does not answer.
        if (code.endsWith('document.title')) setTimeout(resolve, 2000);
      });
      window.sandbox = await Sandbox.create({ files: { site: await (await fetch('site.json')).json() } });
      window.show = () => new Promise((resolve) => {
        window.paths = [];
        window.preview = sandbox.showPreview(${port}, frame, { onNavigate: (path) => resolve(paths.push(path)) });
      });
      sandbox.onPortOpen((port) => port === ${port} && show());
      await sandbox.startShell();
      sandbox.shellExec('chmod +x site/*.cgi; for port in ${OTHER_PORT} ${port}; do mini_httpd -p $port -d site -c "*.cgi"; done');
    </script>`,
  },
});
afterAll(() => Promise.all([server.close(), outside.close()]));

describe.each(BROWSERS)('showPreview in %s', (name) => {
  const open = useBrowser(name);

  let shared: Tab | undefined;

  async function start() {
    await shared?.evaluate('show()');
    shared ??= await open(server.url, { shared: true });
    const tab = shared;
    const inFrame = (code: string) => tab.evaluate(`window.inFrame?.(${JSON.stringify(code)})`);
    const reaches = (title: string) =>
      eventually(() => inFrame(`document.readyState === 'complete' && document.title`)).toBe(title);
    await reaches('home');
    return { tab, inFrame, reaches };
  }

  test('a server that shellExec starts is shown with its scripts, styles and images', async () => {
    const { inFrame } = await start();
    expect(await inFrame('order')).toEqual([
      'inline',
      'classic',
      `module true http://localhost:${port}/js/main.js`,
      'inline module false',
      'loaded',
    ]);
    expect(
      await inFrame(`[document.querySelector('h1')].flatMap((h) => [h.textContent, getComputedStyle(h).color])`),
    ).toEqual(['héllo', 'rgb(1, 2, 3)']);
    const backgrounds = `Promise.all([...document.querySelectorAll('h1, h2, h3')].map(async (heading) =>
      (await (await fetch(getComputedStyle(heading).backgroundImage.slice(5, -2))).text()).match(/width="(.)/)[1]))`;
    expect(await inFrame(backgrounds)).toEqual(['1', '2', '3']);
    expect(await inFrame('[plain.naturalWidth, set.naturalWidth, missing, plain.src]')).toEqual([
      4,
      5,
      true,
      `http://localhost:${port}/img/4.svg`,
    ]);
    expect(await inFrame(`load('lazy').then((lazy) => [lazy.odd(3), lazy.default])`)).toEqual([true, { answer: 42 }]);

    await inFrame(`document.head.append(
      Object.assign(document.createElement('script'), { src: 'js/late.js' }),
      Object.assign(document.createElement('link'), { href: 'css/late.css', rel: 'stylesheet' }));
      end.innerHTML = '<img id="added" src="img/7.svg">'`);
    await eventually(() =>
      inFrame(`[order.at(-1), getComputedStyle(document.querySelector('h2')).color, added.naturalWidth]`),
    ).toEqual(['late', 'rgb(4, 5, 6)', 7]);
  });

  test('fetch and XMLHttpRequest reach the server', async () => {
    const { tab, inFrame } = await start();
    const posted = `fetch('echo.cgi', { method: 'POST', body: new Uint8Array([0, 255, 10]), headers: { 'content-type': 'a/b' } })
      .then(async (answer) => [answer.status, answer.headers.get('x-type'), [...new Uint8Array(await answer.arrayBuffer())]])`;
    expect(await inFrame(posted)).toEqual([201, 'a/b', [0, 255, 10]]);
    expect(await inFrame(`fetch('folder').then(({ redirected, url }) => [redirected, url])`)).toEqual([
      true,
      `http://localhost:${port}/folder/`,
    ]);
    const xhr = (url: string) => `new Promise((resolve) => {
      const request = new XMLHttpRequest();
      request.open('POST', '${url}');
      request.responseType = 'json';
      request.onload = request.onerror = ({ type }) => resolve([type, request.readyState, request.status, request.response]);
      request.send('[1]');
    })`;
    expect(await inFrame(xhr('echo.cgi'))).toEqual(['load', 4, 201, [1]]);
    expect(await inFrame(xhr(`http://localhost:${OTHER_PORT}/`))).toEqual(['error', 4, 0, null]);

    await inFrame(
      `fetch('nph-slow.cgi').then(({ body }) => void (reader = body.pipeThrough(new TextDecoderStream()).getReader()))`,
    );
    expect(await inFrame('reader.read()')).toEqual({ done: false, value: 'first' });
    await tab.evaluate(`sandbox.fs.writeFile('/tmp/go', '')`);
    expect(await inFrame('reader.read()')).toEqual({ done: false, value: 'second' });
    expect(await inFrame(`fetch('/', { signal: AbortSignal.abort() })`)).toBe('threw AbortError');
  });

  test('links, forms and the owner move between pages', async () => {
    const { tab, inFrame, reaches } = await start();
    const goHome = async () => {
      await tab.evaluate(`preview.navigate('/')`);
      await reaches('home');
    };
    const click = (id: string) => inFrame(`void setTimeout(() => document.getElementById('${id}').click())`);
    const historyLength = await tab.evaluate('history.length');
    await inFrame('cancelled.click(); down.click()');
    await eventually(() => inFrame(`document.querySelector(':target')?.id`)).toBe('end');
    await click('next');
    await reaches('folder');
    await eventually(() => inFrame('document.images[0]?.naturalWidth')).toBe(6);
    await goHome();
    await click('get');
    await reaches('GET q=a+b%26c&by=get');
    await goHome();
    await click('post');
    await reaches('POST q=a+b%26c');
    await tab.evaluate('preview.reload()');
    await reaches('GET');
    const visited = ['/', '/folder/?x=1', '/', '/form.cgi?q=a+b%26c&by=get', '/', '/form.cgi', '/form.cgi'];
    expect(await tab.evaluate('paths')).toEqual(visited);
    expect(await tab.evaluate('history.length')).toBe(historyLength);
    await goHome();
    await click('text');
    await reaches('POST q=a b&c');
  });

  test('the page reaches neither the embedding page, nor another port, nor the network', async () => {
    const { tab, inFrame } = await start();
    for (const code of [
      'top.document.title',
      'parent.document.title',
      'top.sandbox',
      `top.location = '${outside.url}'`,
    ])
      expect(await inFrame(code), code).toMatch(/^threw /);
    const otherPort = `http://localhost:${OTHER_PORT}/`;
    await eventually(() => tab.evaluate(`sandbox.fetch(${OTHER_PORT}, '/').then(({ ok }) => ok, () => false)`)).toBe(
      true,
    );
    for (const url of [otherPort, `redirect.cgi?${otherPort}`, server.url, `redirect.cgi?${server.url}`])
      expect(await inFrame(`fetch('${url}').then(({ status }) => status)`), url).toBe('threw TypeError');

    // Neither the relay nor the browser may let these out.
    const refused = await inFrame(`Promise.all([
      new FontFace('f', 'url(${outside.url}font)').load().then(() => 'loaded', () => 'refused'),
      new Promise((resolve) => { new EventSource('${outside.url}events').onerror = () => resolve('refused'); }),
      (async () => open('${outside.url}window') ?? 'refused')().catch(() => 'refused'),
    ])`);
    expect(refused).toEqual(['refused', 'refused', 'refused']);
    await inFrame(`void setTimeout(() => { location.href = '${outside.url}away'; })`);
    await inFrame('document.title');
    await tab.evaluate(`preview.navigate('/folder/')`);
    await eventually(() => inFrame('document.title')).toBe('folder');
    expect(outside.requests).toEqual([]);
    expect(await tab.evaluate('document.title')).toBe('embedder');
  });

  test('bad arguments are named, and a closed preview is empty', async () => {
    const { tab } = await start();
    const failure = (code: string) =>
      tab.evaluate(`(() => { try { ${code} } catch (error) { return error.code + ': ' + error.message } })()`);
    expect(await failure(`sandbox.showPreview(0, document.querySelector('iframe'))`)).toMatch(
      /^INVALID_ARGUMENT: the port/,
    );
    expect(await failure('sandbox.showPreview(80, document.body)')).toMatch(/^INVALID_ARGUMENT: .*an iframe element/);
    expect(await failure(`preview.navigate('//localhost:${OTHER_PORT}/')`)).toMatch(/not a path on the previewed port/);
    expect(await failure('preview.close(); preview.reload()')).toBe('INVALID_ARGUMENT: the preview has been closed');
    await eventually(() => tab.evaluate(`document.querySelector('iframe').contentWindow.length`)).toBe(0);
  });
});
