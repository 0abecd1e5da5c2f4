import { once } from 'node:events';
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { createServer, type Server } from 'node:https';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import node from '@hermitsh/node';
import python from '@hermitsh/python';
import { Sandbox } from 'hermitsh';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { natively } from './origin.ts';

const folder = mkdtempSync(join(tmpdir(), 'tls-'));
let server: Server;
let url: string;
let requests = 0;

beforeAll(async () => {
  await natively(
    `for name in right wrong; do
      openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=$name \\
        -addext subjectAltName=IP:127.0.0.1 -keyout $name.key -out $name.pem
    done; { for i in {1..400}; do cat wrong.pem; done; cat right.pem; } >bundle.pem; echo junk >junk.pem`,
    folder,
  );
  const [key, cert] = ['right.key', 'right.pem'].map((name) => readFileSync(join(folder, name)));
  server = createServer({ key, cert }, async (request, response) => {
    requests++;
    const size = Buffer.concat(await request.toArray()).length;
    response.end(/refs|HEAD/.test(request.url) ? '' : `secure ${size} ${request.headers['hermitsh-ca']}\n`);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  url = `https://127.0.0.1:${server.address().port}`;
});
afterAll(() => {
  server.close();
  server.closeAllConnections();
  rmSync(folder, { recursive: true });
});

async function inside(script: string, fetch?) {
  const files = Object.fromEntries(readdirSync(folder).map((name) => [name, readFileSync(join(folder, name))]));
  const network = { allow: [url, url.replace('127.0.0.1', 'localhost')], fetch };
  await using sandbox = await Sandbox.create({ files, network, programs: { node, python } });
  return await sandbox.exec(script.replaceAll('$URL', url));
}

const inNode = (options: string) =>
  `node -e 'https.get("$URL", ${options}, (r) => r.pipe(process.stdout)).on("error", (e) => console.log(e.code))'`;
const inPython = `python3 -c 'import urllib.request as r; print(r.urlopen("$URL").read())' 2>/dev/null`;

test.each([
  'curl -s $URL; echo $?; for f in right wrong bundle junk none; do curl -s --cacert $f.pem $URL; echo $?; done',
  'url=$URL; curl -s --cacert right.pem ${url/127.0.0.1/localhost}; echo $?',
  'head -c 2000000 /dev/zero | curl -s --tlsv1.2 --cacert bundle.pem --data-binary @- $URL',
  'curl -s --cacert bundle.pem -T bundle.pem $URL/; echo piped | curl -s --cacert bundle.pem -T - $URL',
  'for f in right wrong; do CURL_CA_BUNDLE=$f.pem curl -s $URL; echo $?; done',
  'wget -qO- $URL; echo $?; for f in right wrong bundle; do wget -qO- --ca-certificate $f.pem $URL; echo $?; done',
  'for f in right wrong; do git -c http.sslCAInfo=$f.pem ls-remote $URL; echo $?; done',
  `for f in right wrong; do SSL_CERT_FILE=$f.pem ${inPython}; echo $?; done`,
  ['{}', '{ ca: fs.readFileSync("right.pem") }', '{ ca: [fs.readFileSync("wrong.pem", "utf8")] }']
    .map(inNode)
    .join(';'),
  inNode('{ agent: new https.Agent({ ca: fs.readFileSync("right.pem") }) }'),
  inNode('(https.globalAgent.options.ca = fs.readFileSync("right.pem"), {})'),
])('certificates are checked as on Linux: %s', async (script) => {
  const expected = await natively(script.replaceAll('$URL', url), folder);
  expect(expected).toMatch(/secure|^0$|^60$/m);
  expect((await inside(script)).stdout).toBe(expected);
});

test.each([
  ...[
    '--capath .',
    '--crlfile right.pem',
    '--pinnedpubkey sha256//AAAA',
    '--cert right.pem',
    '--cert-status',
    '--tlsv1.3',
    '--tls-max 1.2',
    '--ciphers AES256',
    '--tls13-ciphers X',
    '--curves X25519',
  ].map((option) => `curl --cacert right.pem ${option} $URL`),
  ...['pinnedPubkey=sha256//AAAA', 'sslCAPath=.', 'sslCert=right.pem', 'sslVersion=tlsv1.3'].map(
    (setting) => `git -c http.sslCAInfo=right.pem -c http.${setting} ls-remote $URL`,
  ),
  ...['checkServerIdentity() {}', 'crl: "x"', 'cert: "x"', 'servername: "other"', 'minVersion: "TLSv1.3"'].map(
    (option) => inNode(`{ ca: fs.readFileSync("right.pem"), ${option} }`),
  ),
])('a demand that the host cannot meet fails: %s', async (script) => {
  const before = requests;
  const { stderr, exitCode } = await inside(script);
  expect([exitCode > 0, stderr, requests]).toEqual([true, expect.stringContaining('host'), before]);
});

test("npm's cafile is checked", async () => {
  const install = (name: string) => inside(`npm install --cafile=${name}.pem --registry $URL thing`);
  expect((await install('wrong')).stderr).toContain('SELF_SIGNED');
  expect((await install('right')).stderr).toContain('did not give JSON');
});

test('-k does not turn off the check', async () => {
  expect((await inside('curl -sk $URL')).exitCode).toBe(60);
});

test('network.fetch cannot check given certificates, so the request fails', async () => {
  const { stderr } = await inside('curl -sS --cacert right.pem $URL', () => new Response('unchecked'));
  expect(stderr).toMatch(/^curl: \(4\) .*network.fetch cannot check/);
});
