node --input-type=module - <<'JS'
import { once } from 'node:events';
import http from 'node:http';
import net from 'node:net';
import { text } from 'node:stream/consumers';
import zlib from 'node:zlib';
const listen = async (server) => (await once(server.listen(0, '127.0.0.1'), 'listening'), server.address().port);
const echo = net.createServer((socket) => socket.pipe(socket));
const echoPort = await listen(echo);
console.log((await text(net.connect(echoPort, '127.0.0.1').end('x'.repeat(500_000)))).length);
console.log((await once(net.createServer().listen(echoPort, '127.0.0.1'), 'error'))[0].code);
await once(echo.close(), 'close');
console.log((await once(net.connect(echoPort, '127.0.0.1'), 'error'))[0].code, net.isIP('::1'), net.isIP('1.2.3'));

const server = http.createServer(async (request, response) => {
  response.sendDate = false;
  if (request.url === '/moved') return response.writeHead(302, { location: '/' }).end();
  if (request.url === '/zip') return response.setHeader('content-encoding', 'gzip').end(zlib.gzipSync('zipped'));
  if (request.url === '/parts') return response.write('a'), response.end('b');
  if (request.url === '/never') return;
  if (request.url === '/cut') return response.write('a', () => response.destroy());
  response.setHeader('Set-Cookie', ['a=1', 'b=2']);
  response.end(JSON.stringify([request.method, request.url, request.headers['x-a'], await text(request)]));
});
server.on('upgrade', (request, socket, head) => socket.end(`upgraded ${head}`));
const port = await listen(server);
const base = `http://127.0.0.1:${port}`;
const raw = async (bytes) => { const socket = net.connect(port, '127.0.0.1'); socket.write(bytes); console.log(await text(socket)); };
await raw('GET /parts HTTP/1.1\r\nHost: x\r\n\r\nHEAD / HTTP/1.1\r\nHost: x\r\n\r\nPOST / HTTP/1.1\r\nHost: x\r\nConnection: close\r\nTransfer-Encoding: chunked\r\n\r\n1\r\nq\r\n0\r\n\r\n');
await raw('GET /parts HTTP/1.0\r\n\r\n'); await raw('nonsense\r\n\r\n'); await raw('POST / HTTP/1.1\r\nHost: x\r\nContent-Length: -1\r\n\r\n');
await raw('GET / HTTP/1.1\r\nHost: x\r\nConnection: Upgrade\r\nUpgrade: y\r\n\r\nrest');
const [answer] = await once(http.request(`${base}/p?q`, { method: 'PUT', headers: { 'X-A': ['1', '2'] } }).end('body'), 'response');
console.log(answer.statusCode, answer.headers['set-cookie'], await text(answer));
const posted = await fetch(base, { method: 'POST', body: new URLSearchParams({ a: 'é' }) });
console.log(posted.status, posted.headers.getSetCookie(), await posted.json(), posted.bodyUsed);
const moved = await fetch(`${base}/moved`);
console.log(moved.redirected, await moved.text(), await (await fetch(`${base}/zip`)).text());
console.log(await text((await fetch(`${base}/parts`)).body), await (await new Response('blob').blob()).text());
console.log(await fetch(`${base}/never`, { signal: AbortSignal.timeout(20) }).catch((e) => e.name));
console.log(await fetch(`${base}/cut`).then((r) => r.text()).catch((e) => e.name));
try { new http.ServerResponse({}).setHeader('a', 'b\r\nc: d'); } catch (e) { console.log(e.code); }
server.closeAllConnections();
await once(server.close(), 'close');
console.log(await fetch(base).catch((e) => [e.message, e.cause.code]));
JS
