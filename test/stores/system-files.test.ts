import fc from 'fast-check';
import { type ProgramPackage, Runtime, Sandbox } from 'hermitsh';
import { describe, expect, test } from 'vitest';
import { FUZZ_TIMEOUT, fuzzSettings } from '../support/fuzz.ts';
import { memoryStore } from './memory-store.ts';

const TREE = 'usr/share/git-core/templates';
/** Of every kind that the image has: text, a program, a link, a device, a folder, a lazy file, and a lazy folder's. */
const PATHS = `etc/services etc/new etc/opt etc/opt/new usr/bin/rev usr/bin/hd dev/full srv srv/new var/log
  usr/lib/git-core/git-bisect ${TREE} ${TREE}/description ${TREE}/new ${TREE}/info ${TREE}/info/exclude ${TREE}/info/new
  ${TREE}/hooks ${TREE}/hooks/update.sample`.split(/\s+/);
const TOPS = 'etc srv var/log dev/full usr/bin/rev usr/bin/hd usr/lib/git-core usr/share/git-core';
const LIST = `{ find ${TOPS} ! -type d -printf '%p %y %m %U %n %l\\n' -o -printf '%p %m %U\\n'
  find ${TOPS} -type f -exec md5sum {} +; find ${TOPS} -type c -exec stat -c '%n %t %T' {} +; } 2>&1 | sort`;

const step = fc
  .tuple(fc.nat(11), fc.constantFrom(...PATHS), fc.constantFrom(...PATHS))
  .map(
    ([kind, a, b]) =>
      [
        `[ -L ${a} ] || echo more >>${a}`,
        `[ -L ${a} ] || echo other >${a}`,
        `[ -L ${a} ] || chmod 750 ${a}`,
        `chown -hR 7 ${a}`,
        `rm -r ${a}`,
        `rm -r ${a}; mkdir ${a}`,
        `[ -e ${b} -o -L ${b} ] || mv -T ${a} ${b}`,
        `[ -d ${a} ] || mv -T ${a} ${b}`,
        `[ -f ${a} ] && ln -T ${a} ${b}`,
        `ln -sfT nowhere ${a}`,
        `[ -f ${a} -a ! -L ${a} ] && { rm ${a}; chmod 700 /dev/fd/3; echo >>/dev/fd/3; } 3<${a}`,
        `(cd ${a} && rm -r "$PWD" && touch made)`,
      ][kind],
  );

/** As in another release, the image's inodes then have other numbers. */
const shifting: ProgramPackage = {
  manifest: {
    name: 'shifting',
    sources: {},
    programs: {},
    links: { '/a/b/c': '.', '/usr/lib/a/b': '.' },
    files: {},
    trees: { '/a/t': 'tree' },
  },
  assets: { tree: new Uint8Array() },
};

const USAGE = 'stat -f -c "%f %d" /';
const stateOf = async (sandbox: Sandbox) => (await sandbox.exec(`cd /; ${LIST}; ${USAGE}`)).stdout;

describe.each([true, false])('with workers: %s', (workers) => {
  test("root's changes to the system's files are as to any others, and are kept", {
    timeout: FUZZ_TIMEOUT,
  }, async () => {
    const scripts = fc.array(fc.array(step, { minLength: 1, maxLength: 4 }), { minLength: 2, maxLength: 4 });
    // Sandboxes of one Runtime share what has been loaded, which must not show.
    await using warm = new Runtime({ workers });
    const property = fc.asyncProperty(scripts, async (all) => {
      await using cold = new Runtime({ workers });
      const store = memoryStore();
      await using plain = await Sandbox.create({ runtime: warm, user: 'root' });
      await plain.exec(`mkdir /tmp/copy; cd /; cp -a --parents ${TOPS} /tmp/copy`);
      let sandbox = await Sandbox.create({ runtime: warm, user: 'root', store });
      for (const [at, lines] of all.entries()) {
        await plain.exec(lines.join('\n'), { cwd: '/tmp/copy' });
        await sandbox.exec(lines.join('\n'), { cwd: '/' });
        if (at !== 1) continue;
        await sandbox.dispose();
        sandbox = await Sandbox.create({ runtime: warm, user: 'root', store, programs: { shifting } });
      }
      await using changed = sandbox;
      expect((await changed.exec(LIST, { cwd: '/' })).stdout).toBe(
        (await plain.exec(LIST, { cwd: '/tmp/copy' })).stdout,
      );
      const expected = await stateOf(changed);
      const snapshot = await changed.snapshot();
      await using fork = await changed.fork();
      await using reopened = await Sandbox.create({ runtime: cold, user: 'root', store: memoryStore(store.records) });
      await using restored = await Sandbox.create({ runtime: cold, user: 'root', snapshot });
      const again = await restored.snapshot();
      await using twice = await Sandbox.create({ runtime: warm, user: 'root', snapshot: again });
      for (const [name, copy] of Object.entries({ fork, reopened, restored, twice }))
        expect(await stateOf(copy), name).toBe(expected);
    });
    await fc.assert(property, { ...fuzzSettings(8), endOnFailure: true });
  });
});

test('a system file stays the same file when it is first changed', async () => {
  await using sandbox = await Sandbox.create({ user: 'root' });
  const script = `exec 3</etc/hostname; flock 3; before=$(stat -c %i /etc/hostname); echo more >>/etc/hostname
    cat <&3; flock -n /etc/hostname true; echo $? $(($(stat -c %i /etc/hostname) - before))`;
  expect((await sandbox.exec(script)).stdout).toBe('hermitsh\nmore\n1 0\n');
});

test('a store that is written afresh keeps what root has removed', async () => {
  const store = memoryStore();
  await using sandbox = await Sandbox.create({ user: 'root', store });
  await sandbox.exec(`rm -r /${TREE}/{description,info} /etc/services /var/log`);
  for (let round = 0; round < 5; round++) await sandbox.fs.writeFile('churn', new Uint8Array(200_000));
  expect(store.records.length).toBeLessThan(5);
  await using again = await Sandbox.create({ user: 'root', store: memoryStore(store.records), programs: { shifting } });
  expect(await stateOf(again)).toBe(await stateOf(sandbox));
});
