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

describe('fd', () =>
  same({
    'finds by name, type, size and time': `${TREE} mkdir a/.git; echo e >a/.gitignore; fd() { fdfind "$@" | sort; echo; }
      fd . a; fd -HI -tf -tl . a; fd -S +1k; fd --changed-before 2021-01-01 -td; fd -g 'L*' -i; fd -o $(id -u) -tp`,
    'runs commands': `${TREE} fdfind -j4 -tf -x wc -c {} | sort; fdfind -tf '^n' -X cksum; fdfind '^n' -x false; echo $?`,
    'bad input': `fdfind '(' 2>&1; echo $?; fdfind . nope 2>&1; echo $?`,
  }));

describe('tmux', () => {
  const until = (text: string) => `until tmux capture-pane -p | grep -q ${text}; do sleep 0.05; done`;
  same({
    'takes keys and shows its panes': `export TMUX_TMPDIR=$PWD; tmux -f /dev/null new -d -s s -x 40 -y 6 'bash --norc'
      tmux send-keys 'PS1=; clear; stty size; echo é$((6 * 7))' Enter; ${until('é42')}; tmux capture-pane -p | grep -E '^(é|[0-9])'
      tmux split-window -h cat; tmux list-panes -F '#{pane_width}'; seq 3 | tmux load-buffer -; tmux show-buffer
      tmux kill-server`,
  });

  test('attaches to a terminal', async () => {
    await using sandbox = await Sandbox.create(options);
    let shown = '';
    const shell = await sandbox.startShell({ onOutput: (text) => (shown += text) });
    shell.write(`tmux new -s mine 'read line; echo "$line" >f'; exit\r`);
    await expect.poll(() => shown, { timeout: 60_000 }).toContain('[mine]');
    shell.write('typed\r');
    expect(await shell.closed).toEqual({ exitCode: 0 });
    expect(await sandbox.fs.readFile('f', 'utf8')).toBe('typed\n');
  });
});

test('ss, netstat and lsof show who has a socket or a file', async () => {
  const script = `nc -kl 8080 & server=$!; nc -lu ::1 53 & nc -lU /tmp/u & until nc -z localhost 8080; do :; done
    exec 3<>/dev/tcp/localhost/8080 4>/tmp/f; sleep 0.2
    { ss -Hltnp; ss -Hlun; ss -Htn 'dport = 8080'; ss -Hlx; netstat -ltnp | tail -n +3; lsof -nPi :8080 -a -p $server -Fcn; } 3<&- 4>&- |
      sed "s/\\b$server\\b/PID/" | tr -s ' '
    [ "$(lsof -ti :8080 -s TCP:LISTEN)" = $server ] && lsof -p $$ -a -d 4 -Fan | tail -n +2; kill %1 %2 %3`;
  const { stdout, stderr } = await onOurKernel({ script }, options);
  expect(stderr).toBe('');
  for (const line of [
    /^LISTEN 0 0 0.0.0.0:8080 0.0.0.0:\* users:\(\("nc",pid=PID,fd=3\)\)/m,
    /^UNCONN 0 0 \[::1\]:53 /m,
    /^ESTAB 0 0 127.0.0.1:\d+ 127.0.0.1:8080/m,
    /^u_str LISTEN 0 0 \/tmp\/u /m,
    /^tcp 0 0 0.0.0.0:8080 0.0.0.0:\* LISTEN PID\/nc/m,
    /^n127.0.0.1:8080->127.0.0.1:\d+$/m,
    /^aw\nn\/tmp\/f$/m,
  ])
    expect(stdout).toMatch(line);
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

  test('s_client reaches an allowed URL, and verifies it', async () => {
    const network = { allow: ['https://api.test/v1'], fetch: (url: string) => new Response(url) };
    const script = `printf 'GET /v1/a HTTP/1.0\\r\\n\\r\\n' | openssl s_client -connect api.test:443 -verify_hostname api.test -ign_eof`;
    const { stdout } = await onOurKernel({ script }, { ...options, network });
    expect(stdout).toMatch(/Verification: OK.*TLSv1.3.*200.*https:\/\/api.test\/v1\/a/s);
  });

  test('s_client completes a handshake with s_server', async () => {
    const script = `${CERTIFICATE}; coproc openssl s_server -accept 127.0.0.1:4433 -cert cert -key key -naccept 1 -www
      exec 3<&"$COPROC"; while read -u 3 line && [ "$line" != ACCEPT ]; do :; done
      printf 'GET / HTTP/1.0\\r\\n\\r\\n' | openssl s_client -connect localhost:4433 -CAfile cert -ign_eof`;
    expect((await onOurKernel({ script }, options)).stdout).toMatch(/Verification: OK.*TLSv1.3.*HTTP\/1.0 200 ok/s);
  });
});
