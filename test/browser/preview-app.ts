import { PROBE } from './preview-site.ts';

/** A single-page app that renders by its address, on a server with sessions, events and a WebSocket. */
export const APP = {
  'app.html': `<!doctype html><html lang="en"><meta charset="utf-8">${PROBE}<script src="/app.js" defer></script>
    <a id="about" href="/about">about</a><a id="blank" href="/blank" target="_blank">blank</a>
    <a id="away" href="https://example.invalid/">away</a>
    <form action="/search"><input name="q" value="a b"></form>
    <form action="/login" method="post"><input name="user" value="ann"><button id="login"></button></form>`,
  'app.js': `const render = () => { document.title = location.pathname + location.search; };
    localStorage.visits = Number(localStorage.getItem('visits')) + 1;
    onpopstate = render;
    render();
    about.onclick = () => { history.pushState({ n: 1 }, '', '/about'); render(); return false; };
    window.database = (name) => new Promise((resolve) => { indexedDB.open(name).onsuccess = (event) => resolve(event.target.result.name); });`,
  'worker.js': `'use strict';
    indexedDB.databases().then((all) => postMessage([all.map(({ name }) => name), (function () { return !this; })()]));`,
  'server.js': `const { readFileSync } = require('fs');
    const server = require('http').createServer(async (request, response) => {
      const { url, headers } = request;
      const send = (type, body) => response.writeHead(200, { 'content-type': type, 'x-frame-options': 'DENY' }).end(body);
      if (url.endsWith('.js')) send('text/javascript', readFileSync('.' + url));
      else if (url === '/whoami') send('application/json', JSON.stringify([process.argv[2] ?? readFileSync('name', 'utf8'), headers.cookie]));
      else if (url === '/login') {
        let body = '';
        for await (const chunk of request) body += chunk;
        const cookies = [body + '; HttpOnly', 'seen=' + (headers.origin === 'http://' + headers.host), 'deep=1; Path=/deep'];
        response.writeHead(303, { location: 'http://' + headers.host + '/home', 'set-cookie': cookies }).end();
      } else if (url === '/logout') response.writeHead(204, { 'set-cookie': 'seen=; Max-Age=0' }).end();
      else if (url === '/events') {
        const last = headers['last-event-id'];
        response.writeHead(200, { 'content-type': 'text/event-stream' });
        response[last ? 'write' : 'end']('retry: 10\\nid: 7\\nevent: tick\\ndata: after ' + last + '\\n\\n');
      } else send('text/html', readFileSync('app.html'));
    });
    const sockets = new (require('ws').WebSocketServer)({ server }).on('connection', (socket, { headers }) => {
      socket.on('message', (data, binary) => {
        const answers = { cookie: headers.cookie, others: String(sockets.clients.size - 1) };
        socket.send(answers[data] ?? data, { binary });
      });
    });
    server.listen(Number(process.argv[2] ?? 3000));`,
};
