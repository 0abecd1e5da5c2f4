/** A server with the answers that a fetch tends to change, and the scripts that ask for them. */
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { brotliCompressSync, deflateSync, gzipSync } from 'node:zlib';
import { serve } from './servers.ts';

const TEXT = Buffer.from('text\n'.repeat(99));
const GZIP = gzipSync(TEXT);
/** One frame with one raw block. */
const ZSTD = Buffer.concat([Buffer.from('28b52ffd2005290000', 'hex'), Buffer.from('text\n')]);
const PACKED = {
  gzip: GZIP,
  'x-gzip': GZIP,
  deflate: deflateSync(TEXT),
  br: brotliCompressSync(TEXT),
  zstd: ZSTD,
  'gzip,gzip': gzipSync(GZIP),
  'gzip,other': GZIP,
};

export const startOrigin = () =>
  serve(async (request, response) => {
    const { headers, method } = request;
    const [, route, detail] = request.url.split('/');
    const size = Buffer.concat(await request.toArray()).length;
    const send = (status: number, more: object, body = Buffer.alloc(0)) =>
      response
        .writeHead(status, {
          'Access-Control-Allow-Origin': '*',
          'Access-Control-Allow-Headers': '*',
          ...(status !== 204 && status !== 304 && { 'Content-Length': body.length }),
          ...more,
        })
        .end(body);
    if (method === 'OPTIONS') send(204, {});
    else if (route === 'stored') send(200, { 'Content-Encoding': detail }, PACKED[detail]);
    else if (route === 'plain.gz') send(200, {}, GZIP);
    else if (route === 'status') send(Number(detail), {}, TEXT);
    else if (route === 'size') send(200, {}, Buffer.from(`${method} ${size} ${headers['content-length']}\n`));
    else if (route === 'echo')
      send(
        200,
        {},
        Buffer.from(
          `${JSON.stringify(
            Object.entries(headers)
              .filter(([name]) => name !== 'connection')
              .sort(),
          )}\n`,
        ),
      );
    else if (route === 'path') send(200, {}, Buffer.from(request.url));
    else if (route === 'names') send(200, { 'x-b': '1', 'X-GitHub-A': ['2', '3'] });
    else if (route === 'silent') request.socket.end();
    else if (route === 'tagged') {
      const fresh =
        headers['if-none-match'] === '"1"' && !/no-cache/.test(`${headers['cache-control']}${headers.pragma}`);
      send(fresh ? 304 : 200, { ETag: '"1"' }, TEXT);
    } else if (/gzip/.test(headers['accept-encoding']))
      send(200, { 'Content-Encoding': 'gzip', Vary: 'Accept-Encoding' }, GZIP);
    else send(200, {}, TEXT);
  });

export const withHelpers = (url: string, script: string) =>
  `c() { curl -q --noproxy '*' -s "\${@:2}" ${url}$1; echo "[$?]"; }; ${script}`;

export const natively = async (script: string, cwd?: string) =>
  (await promisify(execFile)('bash', ['--norc', '-c', `${script}; true`], { cwd, env: { PATH: process.env.PATH } }))
    .stdout;

/** What every platform can do as native curl does. */
export const EVERYWHERE = {
  'negotiated packing': 'c /text | cksum; c /text --compressed | cksum; c /stored/gzip/a.gz --compressed | cksum',
  'a packed file with no label': 'c /plain.gz | cksum',
  'a conditional request': `c /tagged -H 'If-None-Match: "1"' -w '%{http_code} %{size_download}'`,
  'a large upload': 'head -c 3000000 /dev/zero | c /size --data-binary @-',
};

/** What a browser cannot do. */
export const ON_SERVERS = {
  'files that are stored packed': `for coding in ${Object.keys(PACKED).join(' ')}; do
    c /stored/$coding | cksum; c /stored/$coding -I | grep ^Content- | sort; done; c /stored/deflate --compressed | cksum`,
  'the length for HEAD': 'c /text -I | grep ^Content-; c /tagged -I | grep ETag',
  'statuses that fetch acts on': `for status in 204 401 407 421; do c /status/$status -o /dev/null -w '%{http_code}'; done`,
};

export const IN_NODE = {
  'asking for packing': "c /text -H 'Accept-Encoding: gzip' | cksum",
  "the request's headers": `c /echo; c /echo -A '' -H Accept: -r 1-2; c /echo -z '1 Jan 2020' -b a=1 -e from`,
  "the response's headers": 'c /names -i | grep -i ^x-',
  'a body with GET': 'c /size -X GET -d query',
  'dots in a path': "c '/path/../a/./b?c' --path-as-is; c /path/%2e%2E/a; c /x/../path/a",
  'no answer': 'c /silent',
};
