import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { createServer } from 'node:http';
import { dirname, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { create, Header } from 'tar';

export const NODE_MODULES = realpathSync(join(import.meta.dirname, '../../node_modules'));
/** Lets a native script find the Node that runs the tests, wherever that is installed. */
export const NODE_ON_PATH = `PATH='${dirname(process.execPath)}':$PATH`;

/** Each member is a file's text, or the fields of a header. Paths are written as they are given. */
export function tarball(members: Record<string, string | object>) {
  const blocks = Object.entries(members).flatMap(([path, member]) => {
    const body = Buffer.from(typeof member === 'string' ? member : '');
    const header = Buffer.alloc(512);
    new Header({
      path,
      size: body.length,
      mode: 0o644,
      type: 'File',
      ...(typeof member === 'object' && member),
    }).encode(header);
    return [header, body, Buffer.alloc(-body.length & 511)];
  });
  return gzipSync(Buffer.concat([...blocks, Buffer.alloc(1024)]));
}

/** An npm registry on loopback. */
export async function startRegistry() {
  const packuments = new Map();
  const tarballs = new Map();
  const requests: { url: string; authorization?: string }[] = [];
  const server = createServer(({ url, headers }, response) => {
    requests.push({ url, authorization: headers.authorization });
    const packument = packuments.get(decodeURIComponent(url.slice(1)));
    const body = tarballs.get(url) ?? (packument && JSON.stringify(packument));
    response.writeHead(body ? 200 : 404, {
      'content-type': packument ? 'application/json' : 'application/octet-stream',
      'access-control-allow-origin': '*',
    });
    response.end(body);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${server.address().port}/`;

  function add(json, bytes: Buffer, served = bytes) {
    const path = `${json.name}/-/${json.name.split('/').pop()}-${json.version}.tgz`;
    const packument = packuments.get(json.name) ?? { name: json.name, versions: {} };
    const integrity = `sha512-${createHash('sha512').update(bytes).digest('base64')}`;
    packument.versions[json.version] = { ...json, dist: { tarball: url + path, integrity } };
    packuments.set(json.name, { ...packument, 'dist-tags': { latest: json.version } });
    tarballs.set(`/${path}`, served);
  }

  /** `served` stands for a tarball that was changed after it was published. */
  function publish(json, members = {}, served?: Buffer) {
    const index = `module.exports = '${json.name}@${json.version}'`;
    add(json, tarball({ 'package/package.json': JSON.stringify(json), 'package/index.js': index, ...members }), served);
  }

  /** Packs an installed package, and all that it depends on. */
  async function publishInstalled(name: string, from = dirname(NODE_MODULES)) {
    const folder = join(from, 'node_modules', name);
    if (!existsSync(folder) && from !== '/') return publishInstalled(name, dirname(from));
    const json = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
    if (packuments.get(json.name)?.versions[json.version]) return;
    const filter = (path) => path !== './node_modules';
    add(
      json,
      await create({ cwd: folder, prefix: 'package', gzip: { level: 1 }, portable: true, filter }, ['.']).concat(),
    );
    for (const dependency of Object.keys(json.dependencies ?? {})) await publishInstalled(dependency, folder);
  }

  return { url, requests, publish, publishInstalled, close: () => server.close().closeAllConnections() };
}

export const EXPRESS_APP = {
  '/app/package.json': JSON.stringify({ scripts: { dev: 'node server.js' }, dependencies: { express: '^5' } }),
  '/app/public/note.txt': 'a static file',
  '/app/server.js': `const express = require('express');
    express()
      .use(express.json(), express.static('public'))
      .get('/', (request, response) => response.send('<h1>Hello from Express</h1>'))
      .post('/echo/:id', (request, response) => response.json([request.body, request.query, request.params.id]))
      .listen(process.env.PORT ?? 3000);`,
};
