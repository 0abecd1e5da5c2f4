import fs, { mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Sandbox } from 'hermitsh';
import { describe, expect, onTestFinished, test } from 'vitest';
import { sourceTreeOf } from '../../wasm/driver/recipes.ts';
import { isRoot } from '../support/native.ts';
import { expectSameAsLinux } from '../support/oracle.ts';
import { inBothModes } from '../support/runtimes.ts';

const WHO = 'echo $UID $EUID $USER $HOME $PWD $(id -un)';
const AS_ROOT = '0 0 root /root';
const AS_USER = '1000 1000 user /home/user';

inBothModes((create) => {
  test('the option user holds for a sandbox, and each way of running can choose another', async () => {
    const [plain, rooted] = [await create(), await create({ user: 'root' })];
    expect((await plain.exec(WHO)).stdout).toBe(`${AS_USER} /home/user user\n`);
    expect((await plain.exec(WHO, { user: 'root' })).stdout).toBe(`${AS_ROOT} /home/user root\n`);
    expect((await rooted.exec(WHO)).stdout).toBe(`${AS_ROOT} /root root\n`);
    expect((await rooted.exec(WHO, { user: 'user' })).stdout).toBe(`${AS_USER} /home/user user\n`);
    await using fork = await rooted.fork();
    expect((await fork.exec(WHO)).stdout).toBe(`${AS_ROOT} /root root\n`);
    const session = await plain.session('admin', { user: 'root' });
    expect((await session.exec(WHO)).stdout).toBe(`${AS_ROOT} /home/user root\n`);
    await expect(session.exec('id', { user: 'user' } as object)).rejects.toThrow('keeps its user');
    await (await plain.spawn('touch', ['/etc/spawned'], { user: 'root' })).wait();
    const shell = await plain.startShell({ user: 'root' });
    shell.write('touch /etc/typed; exit\r');
    await shell.closed;
    expect((await plain.exec('stat -c %U /etc/spawned /etc/typed')).stdout).toBe('root\nroot\n');
  });

  test("fs has the rights of the sandbox's user, who owns the option files", async () => {
    await expect((await create()).fs.writeFile('/etc/hosts', '')).rejects.toMatchObject({ code: 'EACCES' });
    const rooted = await create({ user: 'root', files: { 'd/given': '' } });
    await rooted.fs.appendFile('/etc/hosts', '127.0.0.9 added\n');
    const { stdout } = await rooted.exec('stat -c %U d/given d; getent hosts added; head -n1 /etc/hosts');
    expect(stdout).toMatch(/^root\nroot\n127.0.0.9 +added\n127.0.0.1\tlocalhost\n$/);
  });

  test('machine names the hardware, in each sandbox its own', async () => {
    const script = 'echo $(uname -m) $(arch) $HOSTTYPE $MACHTYPE ${BASH_VERSINFO[5]}';
    for (const [machine, triplet] of [
      ['x86_64', 'x86_64-pc-linux-gnu'],
      ['aarch64', 'aarch64-unknown-linux-gnu'],
      [undefined, 'wasm32-unknown-linux-gnu'],
    ]) {
      const { stdout } = await (await create({ machine })).exec(script);
      expect(stdout).toBe(`${`${machine ?? 'wasm32'} `.repeat(3)}${triplet} ${triplet}\n`);
    }
  });
});

test.each([{ user: 'nobody' }, { user: 0 }, { machine: '' }, { machine: 'a b' }, { machine: 'x'.repeat(65) }])(
  '%j is refused by name',
  (options) => expect(Sandbox.create(options as object)).rejects.toThrow(Object.keys(options)[0]),
);

describe('sudo', () => {
  test.each([
    ['sudo id', 'uid=0(root) gid=0(root) groups=0(root)\n'],
    ['sudo -n -u www-data -g adm id', 'uid=33(www-data) gid=4(adm) groups=4(adm),33(www-data)\n'],
    [`A=1 sudo B=2 sh -c 'echo "$A,$B,$SUDO_USER,$HOME"'; A=1 sudo -E printenv A`, ',2,user,/root\n1\n'],
    ['sudo -i pwd; sudo -v; sudo -k; sudo sh -c "exit 7"; echo $?', '/root\n7\n'],
    ['echo text | sudo tee /etc/made; stat -c "%U %a" /etc/made', 'text\nroot 644\n'],
    [`sudo -u nobody bash -c 'cat <(echo piped); sudo -n true' 2>&1`, 'piped\nsudo: a password is required\n'],
    [
      `echo 'nobody ALL=NOPASSWD: /usr/bin/id' | sudo tee /etc/sudoers.d/n >/dev/null; sudo -u nobody sudo id -u`,
      '0\n',
    ],
    ['sudo missing 2>&1; echo $?', 'sudo: missing: command not found\n1\n'],
    ['cp /usr/bin/sudo .; ./sudo id 2>&1', 'sudo: ./sudo must be owned by uid 0 and have the setuid bit set\n'],
  ])('%s', async (script, stdout) => {
    await using sandbox = await Sandbox.create();
    expect(await sandbox.exec(script)).toMatchObject({ stdout, stderr: '' });
  });

  test('a stand-in for it is an ordinary program', async () => {
    await using sandbox = await Sandbox.create({ commands: { sudo: async () => 0 } });
    expect((await sandbox.exec('stat -c %a /usr/bin/sudo')).stdout).toBe('755\n');
  });

  test('Ctrl-C at a terminal reaches its command', async () => {
    await using sandbox = await Sandbox.create();
    const shell = await sandbox.startShell();
    shell.write("sudo sh -c 'touch /run/up; exec sleep 1000'\r");
    await expect.poll(() => sandbox.fs.readdir('/run'), { timeout: 60_000 }).toContain('up');
    shell.write('\x03');
    await expect.poll(async () => (await sandbox.exec('pgrep "sleep|sudo"')).stdout, { timeout: 60_000 }).toBe('');
  });
});

test("Debian's add-shell and savelog work as root", async () => {
  const tree = await sourceTreeOf('which');
  const files = Object.fromEntries(['add-shell', 'savelog'].map((name) => [name, readFileSync(join(tree, name))]));
  await using sandbox = await Sandbox.create({ user: 'root', files });
  const script = `sh add-shell /bin/zsh; grep zsh /etc/shells; cd /var/log
    for n in 1 2; do echo $n >>log; sh ~/savelog -q -t -u root -g adm -m 640 log; done; stat -c '%n %U %G %a' log*`;
  expect(await sandbox.exec(script)).toEqual({
    stdout: '/bin/zsh\n/usr/bin/zsh\nlog root adm 640\nlog.0 root adm 640\nlog.1.gz root adm 640\n',
    stderr: '',
    exitCode: 0,
  });
});

test
  .runIf(isRoot)
  .each([
    'touch f; chown 33:4 f; chmod 4750 f; tar cf t f; mkdir x; tar xf t -C x; cp -a f g; install -o 1 -g 2 f h; stat -c "%n %u %g %a" x/f g h',
    'touch f; chmod 0 f; echo a >f; cat f; test -x f; echo $?; test -w f; echo $?',
    'mknod -m 666 zero c 1 5; head -c 2 zero | od -c; stat -c "%F %t %T" zero',
    'PATH+=:/usr/sbin; chroot --userspec=nobody / id -un; chroot --userspec=nobody / chroot / id -u 2>&1; echo $?',
  ])('root: %s', (script) => expectSameAsLinux({ script, user: 'root' }));

describe('root gains nothing', () => {
  test('beyond the limits', async () => {
    const limits = { files: 20, fsBytes: 10_000, processes: 8 };
    await using sandbox = await Sandbox.create({ user: 'root', limits });
    const script = `rm /usr/bin/[e-g]* /etc/{services,protocols}; touch {1..30}; ls | wc -l; rm *
      head -c 20000 /dev/zero >>/etc/hosts; [ $(wc -c </etc/hosts) -le 10000 ]; echo $?
      ulimit -u 4; ulimit -u 8; ulimit -u 9; ulimit -u`;
    expect((await sandbox.exec(script)).stdout).toBe('20\n0\n8\n');
    await expect(sandbox.exec('trap "" TERM; sudo sleep 1000', { timeoutMs: 200 })).rejects.toMatchObject({
      code: 'TIMEOUT',
    });
  });

  test('over other sandboxes', async () => {
    const look = 'stat -c "%n %a %u %Y" /proc /dev/pts /dev/null /etc/hosts /usr/share/zoneinfo/{UTC,Asia,Asia/Tokyo}';
    await using other = await Sandbox.create();
    const before = await other.exec(look);
    await using sandbox = await Sandbox.create({ user: 'root' });
    const paths = look.slice(look.indexOf('/'));
    await sandbox.exec(
      `chmod 700 ${paths}; chown 5 ${paths}; touch ${paths}; echo >/proc/version; rm -rf /etc /usr/share`,
    );
    await using later = await Sandbox.create();
    expect([await other.exec(look), await later.exec(look)]).toEqual([before, before]);
  });

  test('on the host, through a mount', async () => {
    const root = mkdtempSync(join(tmpdir(), 'rooted-'));
    onTestFinished(() => rmSync(root, { recursive: true }));
    writeFileSync(join(root, 'secret'), '');
    const mounts = { '/mnt': { fs, root, writable: true, exclude: ['secret'] } };
    await using sandbox = await Sandbox.create({ user: 'root', mounts, cwd: '/mnt' });
    const script =
      'cp /usr/bin/id .; chmod 6755 id; chown 0:0 id; chown 5 id; mknod null c 1 3; cat secret; stat -c %U id';
    expect(await sandbox.exec(script)).toMatchObject({
      stdout: 'root\n',
      stderr: "chown: changing ownership of 'id': Operation not permitted\ncat: secret: No such file or directory\n",
    });
    expect(readdirSync(root)).toEqual(['id', 'secret']);
    expect(statSync(join(root, 'id'))).toMatchObject({ mode: 0o100755, uid: process.getuid?.() });
  });
});

test.each(['sha256sum', 'md5sum'])('%s burns fuel, whoever does the hashing', async (program) => {
  for (const deterministic of [false, true]) {
    await using sandbox = await Sandbox.create({ deterministic, limits: { fuel: 2_000_000 } });
    expect((await sandbox.exec(`truncate -s 10K f; ${program} f`)).exitCode).toBe(0);
    await expect(sandbox.exec(`truncate -s 200M f; ${program} f`)).rejects.toMatchObject({ code: 'LIMIT' });
  }
});
