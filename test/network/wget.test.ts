import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Sandbox } from 'hermitsh';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { natively } from './origin.ts';
import { listening, serve } from './servers.ts';

const PAGES = { '/site/': '<a href="a.html">a</a> <img src="/site/b.png">', '/site/a.html': 'a', '/site/b.png': 'b' };
const DIGITS = '0123456789';

let origin: Awaited<ReturnType<typeof serve>>;
beforeAll(async () => {
  origin = await serve(async (request, response) => {
    const { url, method, headers } = request;
    const body = Buffer.concat(await request.toArray());
    const send = (status: number, text = '', more = {}) => response.writeHead(status, more).end(text);
    const from = /\d+/.exec(headers.range ?? '')?.[0];
    if (url in PAGES) send(200, PAGES[url], { 'content-type': 'text/html' });
    else if (url.startsWith('/echo')) send(200, `${method} ${url} ${body} ${headers['x-a']} ${headers.cookie}\n`);
    else if (url === '/moved') send(302, '', { location: '/echo?moved', 'set-cookie': 'a=1' });
    else if (url === '/away') send(302, '', { location: 'https://other.test/' });
    else if (url === '/secret')
      send(headers.authorization ? 200 : 401, headers.authorization, { 'www-authenticate': 'Basic realm="r"' });
    else if (url === '/digits' && from) send(206, DIGITS.slice(+from), { 'content-range': `bytes ${from}-9/10` });
    else if (url === '/big') send(200, DIGITS.repeat(300_000), { 'last-modified': new Date(1e12).toUTCString() });
    else if (url === '/silent') request.socket.end();
    else send(404);
  });
});
afterAll(() => origin[Symbol.asyncDispose]());

async function inside(script: string) {
  await using sandbox = await Sandbox.create({ network: { allow: [origin.url] } });
  return await sandbox.exec(`U=${origin.url}; ${script}`);
}

test.each([
  'wget -q $U/big; cksum big; stat -c %Y big; wget -q $U/big; ls',
  'wget -qO- "$U/echo?a=b c" $U/moved; wget -qO- --header "X-A: 1" --post-data x=1 $U/echo',
  'echo body >f; wget -qO- --method PUT --body-file f $U/echo',
  'wget -q $U/missing; echo $?; wget -q --spider $U/echo; echo $?; wget -q -t 1 $U/silent; echo $?',
  'wget -qO- $U/secret; echo $?; wget -qO- --user a --password b $U/secret',
  'printf 0123 >digits; wget -qc $U/digits; cat digits',
  'wget -q -r -k -nH $U/site/; find site -type f | sort | xargs tail',
])('as native: %s', async (script) => {
  const folder = mkdtempSync(join(tmpdir(), 'wget-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const stdout = await natively(`U=${origin.url}; ${script}`, folder);
  expect(stdout).not.toBe('');
  expect(await inside(script)).toMatchObject({ stdout, stderr: '' });
});

test.each(['https://other.test/', '$U/away'])(
  'a refusal of %s is a network failure that names the option',
  async (url) => {
    expect(await inside(`wget -nv ${url}; echo $?; ls`)).toMatchObject({
      stdout: '4\n',
      stderr: expect.stringMatching(/^wget: https:\/\/other.test\/ is refused: .* network.allow/),
    });
  },
);

test('a mock answers HTTPS, and a demand that the host cannot meet sends nothing', async () => {
  const asked: string[] = [];
  const fetch = async (url: string) => new Response(`${asked.push(url)}\n`);
  await using sandbox = await Sandbox.create({ network: { allow: ['https://api.test'], fetch } });
  const demands =
    '--certificate=/etc/hosts --pinnedpubkey=sha256//x --secure-protocol=TLSv1_3 -ehttps_proxy=localhost:9';
  const { stdout, stderr } = await sandbox.exec(
    `for o in -q ${demands}; do wget -nv $o -O- https://api.test/a; echo $?; done`,
  );
  expect([stdout, asked]).toEqual(['1\n0\n4\n4\n4\n4\n', ['https://api.test/a']]);
  expect(stderr.match(/cannot use/g)).toHaveLength(4);
});

test('a server in the sandbox needs no permission', async () => {
  await using sandbox = await Sandbox.create({ files: { 'www/a': 'inside' } });
  await listening(sandbox, 'mini_httpd -D -p 8080 -d www');
  expect((await sandbox.exec('wget -qO- localhost:8080/a')).stdout).toBe('inside');
});
