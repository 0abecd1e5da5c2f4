/** Runs in every engine. */
import { Sandbox } from 'hermitsh';

export async function fetchFromServer() {
  const files = {
    'echo.cgi': '#!/bin/bash\nprintf "Set-Cookie: a=1\\r\\n\\r\\n$HTTP_COOKIE "; head -c "$CONTENT_LENGTH"',
  };
  await using sandbox = await Sandbox.create({ files, programs: globalThis.edgePrograms });
  const opened = new Promise<number>((resolve) => sandbox.onPortOpen(resolve));
  await sandbox.spawn('bash', ['-c', "chmod +x echo.cgi; mini_httpd -D -p 8080 -c '*.cgi'"]);
  const init = { method: 'POST', headers: { cookie: 'b=2', 'content-length': '4' }, body: new Blob(['body']).stream() };
  const response = await sandbox.fetch(await opened, '/echo.cgi', init);
  return [response.headers.get('set-cookie'), await response.text()];
}

/** The gateway's answer to a TLS hello, given in base64. */
export async function answerHello(hello: string) {
  const network = { allow: ['https://a.test'] };
  await using sandbox = await Sandbox.create({ network, deterministic: true, programs: globalThis.edgePrograms });
  const script = `base64 -d | nc -N a.test 443 | od -An -v -tx1; cat /etc/ssl/certs/ca-certificates.crt`;
  return (await sandbox.exec(script, { stdin: hello })).stdout;
}

export async function run(allowed: string, script: string) {
  await globalThis.cookieStore?.set('ambient', '1');
  await using sandbox = await Sandbox.create({ network: { allow: [allowed] }, programs: globalThis.edgePrograms });
  return (await sandbox.exec(script)).stdout;
}
