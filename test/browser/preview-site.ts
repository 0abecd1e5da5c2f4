/** Lets a test run code in the previewed page. */
export const PROBE = `<script>
  addEventListener('message', async ({ data, ports }) => {
    try { ports[0].postMessage(await eval(data)); } catch (error) { ports[0].postMessage('threw ' + error.name); }
  });
</script>`;

const page = (title: string, body = '') => `<!doctype html><title>${title}</title>${PROBE}${body}`;
const svg = (width: number) => `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="1"/>`;
const cgi = (body: string) => `#!/bin/bash\n${body}\n`;

export const SITE = {
  'index.html': page(
    'home',
    `<link rel="stylesheet" href="css/main.css">
    <style>h2 { background: url(img/2.svg) }</style>
    <script type="importmap">{ "imports": { "lib/": "/js/" } }</script>
    <script>order = ['inline']; addEventListener('DOMContentLoaded', () => order.push('loaded'))</script>
    <script src="js/classic.js"></script>
    <script type="module" src="js/main.js"></script>
    <script type="module">import { even } from 'lib/even.js'; order.push('inline module ' + even(3))</script>
    <h1>héllo</h1><h2>two</h2><h3 style="background: url('/img/3.svg')">three</h3>
    <img id="plain" src="img/4.svg"><img id="set" srcset="img/5.svg 1x, img/2.svg 2x">
    <img src="missing.png" onerror="missing = true">
    <a id="next" href="folder?x=1" onclick="event.stopPropagation()">next</a>
    <a id="cancelled" href="folder/" onclick="return false">no</a>
    <a id="down" href="#end">down</a>
    <form action="form.cgi"><input name="q" value="a b&c"><button id="get" name="by" value="get"></button>
    <button id="post" formmethod="post"></button>
    <button id="text" formmethod="post" formenctype="text/plain"></button></form><p id="end">`,
  ),
  'css/main.css': `@import "colour.css"; /* url(never.png) */ h1 { background: url("../img/1.svg"); }`,
  'css/colour.css': '@import url(main.css); h1 { color: rgb(1, 2, 3); }',
  'css/late.css': 'h2 { color: rgb(4, 5, 6); }',
  'js/classic.js': `order.push('classic')`,
  'js/late.js': `order.push('late')`,
  'js/main.js': `import { even } from './even.js'; order.push('module ' + even(4) + ' ' + import.meta.url);
    window.load = (name) => import('./' + name + '.js');`,
  'js/even.js': `import { odd } from './odd.js'; export const even = (n) => n === 0 || odd(n - 1);`,
  'js/odd.js': `import { even } from './even.js'; export const odd = (n) => n !== 0 && even(n - 1);`,
  'js/lazy.js': `export { odd } from './odd.js'; export { default } from './data.json' with { type: 'json' };`,
  'js/data.json': '{ "answer": 42 }',
  ...Object.fromEntries([1, 2, 3, 4, 5, 6, 7].map((width) => [`img/${width}.svg`, svg(width)])),
  'folder/index.html': page('folder', '<img src="../img/6.svg">'),
  'probe.html': PROBE,
  'form.cgi': cgi(
    `printf 'Content-Type: text/html\\r\\n\\r\\n<title>%s</title>' "$REQUEST_METHOD $QUERY_STRING$(head -c "\${CONTENT_LENGTH:-0}")"; cat probe.html`,
  ),
  'echo.cgi': cgi(
    `printf 'Status: 201 Created\\r\\nX-Type: %s\\r\\n\\r\\n' "$CONTENT_TYPE"; head -c "$CONTENT_LENGTH"`,
  ),
  'redirect.cgi': cgi(`printf 'Location: %s\\r\\n\\r\\n' "$QUERY_STRING"`),
  'nph-slow.cgi': cgi(
    `printf 'HTTP/1.0 200 OK\\r\\n\\r\\nfirst'; until [ -e /tmp/go ]; do sleep 0.05; done; printf second`,
  ),
};
