import toolbox from '@hermitsh/toolbox';
import { Sandbox } from 'hermitsh';
import { describe, expect, test } from 'vitest';
import { expectSameAsLinux, failing, onOurKernel } from '../support/oracle.ts';

const options = { programs: { toolbox } };
const same = (scripts: Record<string, Parameters<typeof expectSameAsLinux>[0]>) =>
  test.each(Object.entries(scripts))('%s', (_, script) => expectSameAsLinux(script, options));

const TREE = `mkdir -p a/b; seq 50000 >a/n; echo é >a/b/e; ln -s n a/link; ln a/n a/hard; mkfifo a/fifo; chmod 750 a/b
  find a -exec touch -hd 2020-02-02 {} +; show() { find $1 -printf '%P %M %n %l %TF\\n' | sort; cksum $1/n; };`;

describe('cpio', () =>
  same({
    'each format': `${TREE} for f in newc odc crc bin; do
      (cd a; find . -mindepth 1 -depth | sort -r | cpio -o -H $f 2>&1 >../p); cpio -t --quiet <p; mkdir $f; (cd $f; cpio -idm --quiet <../p); show $f | tail -n +2; done`,
    'bad input': failing(/premature/, 'echo junk | cpio -t; echo $?; echo nope | cpio -o --quiet >p; echo $?'),
  }));

describe('rsync', () =>
  same({
    'copies, updates and deletes': `${TREE} rsync -aHi a/ c; show c; echo 1 >>a/n; rm a/link; touch -d 2021-01-01 a a/n
      rsync -aHin --delete a/ c; rsync -aHi --delete --exclude b a/ c; show c; rsync -ai a/ c`,
    'sends differences, compressed, through a remote shell': `${TREE} cp a/n old; sed -i 25000d a/n
      printf '#!/bin/sh\\nshift; exec "$@"' >remote; chmod +x remote
      rsync -z -e ./remote --stats a/n host:old | grep -E '^(Literal|Matched)'; cmp a/n old`,
    'a missing file': failing(/rsync error/, 'rsync nope x; echo $?'),
  }));

describe('xmllint', () =>
  same({
    'formats and queries': `echo '<a xmlns:n="urn:u"><b i="1">é &amp; x</b><b i="2.5"/><n:c/></a>' >f; xmllint --format f; xmllint --c14n f
      for q in '//b[@i>1]' 'sum(//@i) div 3' 'string(//b)'; do xmllint --xpath "$q" f; done; xmllint --encode ISO-8859-1 f
      echo '<p>a<br>b' | xmllint --html --xpath 'count(//br)' -`,
    validates: `echo '<s:schema xmlns:s="http://www.w3.org/2001/XMLSchema"><s:element name="a" type="s:long"/></s:schema>' >s
      for v in '<a>9223372036854775807</a>' '<a>x</a>' '<a><b></a>'; do xmllint --noout --schema s - <<<$v 2>&1; echo $?; done`,
  }));

describe('vim', () => {
  const ex = (commands: string, file: string) => `vim -Nu NONE -i NONE -es ${commands} ${file}`;
  same({
    edits: `printf 'b é\\na 2\\nc 10\\n' >f; ${ex(`-c '%s/\\d\\+/\\=submatch(0) * 4294967296/' -c sort -c 'normal! ggyyGpgUU' -c '2,3!tac' -c wq`, 'f')}; cat f`,
    'loads its runtime': `printf 'if true; then\\necho a\\nfi\\n' >f.sh
      ${ex(`--cmd 'filetype plugin indent on | syntax on' -c 'normal gg=G' -c '$put =&ft . synIDattr(synID(1, 1, 0), \\"name\\")' -c w -c 'help :wq' -c '.p' -c qa`, 'f.sh')}; cat f.sh`,
  });

  test('takes keys at a terminal', async () => {
    await using sandbox = await Sandbox.create(options);
    const shell = await sandbox.startShell();
    shell.write('vi f; exit\r');
    await expect.poll(() => sandbox.fs.readdir('.'), { timeout: 60_000 }).toContain('.f.swp');
    shell.write('ityped\x1b:wq\r');
    expect(await shell.closed).toEqual({ exitCode: 0 });
    expect(await sandbox.fs.readFile('f', 'utf8')).toBe('typed\n');
  });
});

describe('openssl', () => {
  const CERTIFICATE = `openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost \
    -days 20000 -keyout key -out cert 2>/dev/null`;
  same({
    'digests and ciphers': `seq 9999 >f; for d in md5 sha256 sha3-512 blake2b512; do openssl dgst -$d -hmac k f; done
      for c in aes-256-cbc chacha20 des3; do openssl enc -$c -pbkdf2 -S 01 -k x -in f 2>/dev/null | tee e | cksum; done
      openssl passwd -6 -salt s x; openssl prime 170141183460469231731687303715884105727; openssl rand -hex 16 | wc -c`,
    'keys and certificates': `${CERTIFICATE}; openssl x509 -in cert -noout -subject -ext basicConstraints -checkend 1500000000
      openssl verify -CAfile cert cert; openssl genrsa -out rsa 1024; openssl dgst -sign rsa -out s cert
      for f in cert key; do openssl dgst -prverify rsa -signature s $f 2>/dev/null; done`,
  });

  test('s_client completes a handshake with s_server', async () => {
    const script = `${CERTIFICATE}; coproc openssl s_server -accept 127.0.0.1:4433 -cert cert -key key -naccept 1 -www
      exec 3<&"$COPROC"; while read -u 3 line && [ "$line" != ACCEPT ]; do :; done
      printf 'GET / HTTP/1.0\\r\\n\\r\\n' | openssl s_client -connect localhost:4433 -CAfile cert -ign_eof`;
    expect((await onOurKernel({ script }, options)).stdout).toMatch(/Verification: OK.*TLSv1.3.*HTTP\/1.0 200 ok/s);
  });
});
