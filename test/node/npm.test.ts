import { execFile } from 'node:child_process';
import fs, { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import node from '@hermitsh/node';
import fc from 'fast-check';
import { Sandbox } from 'hermitsh';
import { afterAll, expect, test } from 'vitest';
import { expectSameAsLinux } from '../support/oracle.ts';
import { NODE_ON_PATH, startRegistry, tarball } from './registry.ts';

const registry = await startRegistry();
const scratch = mkdtempSync(join(tmpdir(), 'npm-'));
afterAll(() => {
  registry.close();
  rmSync(scratch, { recursive: true });
});

const program = (code: string) => ({ 'package/cli.js': `#!/usr/bin/env node\n${code}` });
for (const version of ['1.0.0', '1.4.0', '2.0.0']) registry.publish({ name: 'leaf', version });
registry.publish(
  { name: 'old', version: '1.0.0', dependencies: { leaf: '^1' } },
  { 'package/leaf.js': 'module.exports = require("leaf")' },
);
registry.publish(
  { name: '@scope/tool', version: '3.1.0', bin: { greet: 'cli.js' } },
  program('console.log("hello", process.argv.slice(2))'),
);
registry.publish({ name: 'plugin', version: '1.0.0', peerDependencies: { leaf: '^2' } });
registry.publish({ name: 'for-mac', version: '1.0.0', os: ['darwin'] });
registry.publish({ name: 'ancient', version: '1.0.0', engines: { node: '<4' } });
registry.publish({ name: 'built', version: '1.0.0', scripts: { postinstall: 'node -p process.arch > arch' } });
registry.publish({ name: 'failing', version: '1.0.0', scripts: { install: 'echo it broke; exit 7' } });
registry.publish({ name: 'hanging', version: '1.0.0', scripts: { install: 'touch /tmp/started; exec sleep 1000' } });
registry.publish({ name: 'tampered', version: '1.0.0' }, {}, tarball({ 'package/index.js': 'changed' }));

async function project(json: object, options = {}) {
  const files = { '/app/package.json': JSON.stringify({ name: 'app', version: '1.0.0', ...json }, null, 2) };
  const env = { npm_config_registry: registry.url };
  return Sandbox.create({
    programs: { node },
    files,
    cwd: '/app',
    env,
    network: { allow: [registry.url] },
    ...options,
  });
}

async function output(sandbox: Sandbox, script: string) {
  const { stdout, stderr, exitCode } = await sandbox.exec(`set -e; ${script}`);
  expect(exitCode, stderr).toBe(0);
  return stdout;
}

/** Runs real npm in a folder that has these of the project's files. Gives its lock file. */
async function realNpm(sandbox: Sandbox, names: string[], script: string) {
  const cwd = mkdtempSync(join(scratch, 'app-'));
  for (const name of names) writeFileSync(join(cwd, name), await sandbox.fs.readFile(`/app/${name}`));
  return realNpmIn(cwd, script);
}

async function realNpmIn(cwd: string, script: string) {
  const settings = {
    registry: registry.url,
    cache: join(scratch, 'cache'),
    audit: 'false',
    update_notifier: 'false',
    noproxy: '127.0.0.1',
  };
  const env = Object.fromEntries(Object.entries(settings).map(([name, value]) => [`npm_config_${name}`, value]));
  await promisify(execFile)('sh', ['-ec', script], { cwd, env: { PATH: process.env.PATH, HOME: scratch, ...env } });
  return readFileSync(join(cwd, 'package-lock.json'), 'utf8');
}

test('install resolves ranges, nests conflicts, and writes the lock file that real npm writes', async () => {
  await using sandbox = await project({
    dependencies: { leaf: '2', old: '*', plugin: '1', alias: 'npm:leaf@~1.0' },
    devDependencies: { '@scope/tool': '^3' },
    optionalDependencies: { 'for-mac': '1' },
  });
  expect(await output(sandbox, 'npm install')).toMatch(/added 6 packages/);
  const loaded = await output(
    sandbox,
    `node -p '["leaf", "old/leaf", "alias"].map(require).join()'; node_modules/.bin/greet; ls node_modules`,
  );
  expect(loaded).toBe('leaf@2.0.0,leaf@1.4.0,leaf@1.0.0\nhello []\n@scope\nalias\nleaf\nold\nplugin\n');
  expect(await output(sandbox, 'cat package-lock.json')).toBe(
    await realNpm(sandbox, ['package.json'], 'npm install --package-lock-only'),
  );

  const asked = registry.requests.length;
  expect(await output(sandbox, 'npm install')).toMatch(/up to date/);
  expect(registry.requests.length).toBe(asked);
  expect(await output(sandbox, 'mkdir node_modules/stray; npm ci -s --omit=dev; ls node_modules')).toBe(
    'alias\nleaf\nold\nplugin\n',
  );
});

test('real npm accepts the lock file of any graph, cycles included', async () => {
  const names = ['a', 'b', 'c', 'd', 'e'];
  const needs = fc.dictionary(fc.constantFrom(...names), fc.constantFrom('1', '2', '*'), { minKeys: 1, maxKeys: 3 });
  const graphs = fc.sample(fc.array(needs, { minLength: 10, maxLength: 10 }), { seed: 3, numRuns: 4 });
  const dependencies = {};
  for (const [at, graph] of graphs.entries()) {
    for (const [index, wanted] of graph.entries()) {
      const name = names[index >> 1];
      // A cycle through two versions of one package has no finite tree, so edges that lead back take any version.
      const edges = Object.entries(wanted).map(([other, range]) => [other + at, other > name ? range : '*']);
      registry.publish({ name: name + at, version: `${(index % 2) + 1}.0.0`, dependencies: Object.fromEntries(edges) });
    }
    Object.assign(dependencies, { [`a${at}`]: '1', [`b${at}`]: '2' });
  }
  await using sandbox = await project({ dependencies });
  const lock = await output(sandbox, 'npm install -s; cat package-lock.json');
  expect(lock).toMatch(/node_modules\/\w+\/node_modules/);
  expect(await realNpm(sandbox, ['package.json', 'package-lock.json'], 'npm ci; npm ls --all; npm install')).toBe(lock);
});

test('adding and removing edit package.json', async () => {
  await using sandbox = await project({});
  const show = `node -p 'JSON.stringify(require("./package.json"), ["dependencies", "devDependencies", "leaf", "old", "near"])'; ls node_modules`;
  await output(sandbox, `mkdir near; echo '{ "name": "near", "version": "1.0.0" }' > near/package.json`);
  expect(await output(sandbox, `npm i -s leaf@1 ./near; npm i -s -D -E old; ${show}`)).toBe(
    '{"dependencies":{"leaf":"^1.4.0","near":"file:near"},"devDependencies":{"old":"1.0.0"}}\nleaf\nnear\nold\n',
  );
  expect(
    await output(sandbox, `npm i -s leaf@latest; node -p 'require("old/leaf")'; npm rm -s old near; ${show}`),
  ).toBe('leaf@1.4.0\n{"dependencies":{"leaf":"^2.0.0"}}\nleaf\n');
});

test('a failed install names its cause and leaves everything as it was', async () => {
  await using sandbox = await project({ dependencies: { leaf: '1', '@scope/tool': '3' } });
  const state = 'find . -printf "%p %m %l\\n" | sort; find . -type f | sort | xargs cat';
  const before = await output(sandbox, `npm install -s; ${state}`);
  const failures = {
    'npm i leaf@2 absent': /E404/,
    'npm i leaf@9': /ETARGET/,
    'npm i leaf@2 tampered': /EINTEGRITY/,
    'npm i leaf@2 failing': /it broke/,
    'npm i plugin': /ERESOLVE/,
    'npm i for-mac': /EBADPLATFORM/,
    'npm i -g leaf': /--global is not available/,
    'npm i leaf@2 hanging & until [ -e /tmp/started ]; do sleep 0.1; done; kill $!; wait $!': /^$/,
  };
  for (const [script, cause] of Object.entries(failures)) {
    const { stderr, exitCode } = await sandbox.exec(script);
    expect(stderr, script).toMatch(cause);
    expect(exitCode, script).not.toBe(0);
    expect(await output(sandbox, state), script).toBe(before);
  }
  expect((await sandbox.exec(`sed -i 's/"leaf": "1"/"leaf": "2"/' package.json; npm ci`)).stderr).toMatch(
    /not in sync/,
  );
});

test('a program that was saved on Windows is installed as the real npm does it', async () => {
  const source = '#!/usr/bin/env node\r\nconsole.log("ran")\r\n';
  registry.publish({ name: 'windows', version: '1.0.0', bin: 'cli.js' }, { 'package/cli.js': source });
  await using sandbox = await project({ dependencies: { windows: '1' } });
  const script = 'npm -s install && node_modules/.bin/windows && cd node_modules/windows && cat -A cli.js && ls';
  const native = mkdtempSync(join(scratch, 'app-'));
  writeFileSync(join(native, 'package.json'), await sandbox.fs.readFile('/app/package.json'));
  await realNpmIn(native, `(${script}) > output`);
  expect(await output(sandbox, script)).toBe(readFileSync(join(native, 'output'), 'utf8'));
});

test("an install in a mounted project leaves the host's own binaries alone", async () => {
  const host = { os: [process.platform], cpu: [process.arch] };
  for (const version of ['1.0.0', '2.0.0']) registry.publish({ name: '@host/binary', version, ...host });
  for (const version of ['1.0.0', '1.1.0'])
    registry.publish({ name: 'wrapper', version, optionalDependencies: { '@host/binary': '1' } });
  const root = mkdtempSync(join(scratch, 'mounted-'));
  const json = { dependencies: { wrapper: '1.0.0' }, optionalDependencies: { '@host/binary': '2' } };
  writeFileSync(join(root, 'package.json'), JSON.stringify(json));
  await realNpmIn(root, 'npm install');
  const mounts = { '/app': { fs, root, writable: true } };
  await using sandbox = await project({}, { files: {}, mounts });
  const binaries = 'grep -r \'"version"\' node_modules/{,wrapper/node_modules/}@host';
  const before = await output(sandbox, binaries);
  for (const command of ['install', 'install leaf', 'install wrapper@1.1.0', 'ci'])
    expect(await output(sandbox, `npm -s ${command}; ${binaries}`), command).toBe(before);
  await realNpmIn(root, 'npm ls --all');
});

test('a package cannot write outside its folder', async () => {
  registry.publish(
    { name: 'straying', version: '1.0.0', bin: { '../../named': '../../../tmp/kept' } },
    {
      'package/../../up': 'x',
      '/tmp/absolute': 'x',
      'package/link': { type: 'SymbolicLink', linkpath: '/tmp' },
      'package/link/through': 'x',
      'package/hard': { type: 'Link', linkpath: '/tmp/kept' },
    },
  );
  registry.publish({ name: 'misnaming', version: '1.0.0', dependencies: { '../../named': 'npm:leaf@1' } });
  await using sandbox = await project({});
  const outside = 'find /app /tmp -path /app/node_modules/straying -prune -o ! -type d -printf "%p %m\\n" | sort';
  expect(
    await output(
      sandbox,
      `touch /tmp/kept; npm i -s straying; ! npm i -s misnaming; ${outside}; find node_modules -type l`,
    ),
  ).toBe(
    '/app/node_modules/.package-lock.json 644\n/app/package-lock.json 644\n/app/package.json 644\n/tmp/kept 644\n',
  );
});

test('a lock file cannot place a package outside the project', async () => {
  await using sandbox = await project({ dependencies: { leaf: '1' } });
  const resolved = `${registry.url}leaf/-/leaf-1.0.0.tgz`;
  for (const place of ['../tmp/node_modules/leaf', 'node_modules/../../tmp/leaf', '/tmp/node_modules/leaf']) {
    const packages = { 'node_modules/leaf': { link: true, resolved: place }, [place]: { version: '1.0.0', resolved } };
    await sandbox.fs.writeFile('/app/package-lock.json', JSON.stringify({ packages }));
    expect((await sandbox.exec('npm install -s; ls /tmp')).stdout, place).toBe('');
  }
});

test('install scripts run in the sandbox, unless they are turned off', async () => {
  await using sandbox = await project({ dependencies: { built: '1' } });
  const script = 'npm i -s --ignore-scripts; ls node_modules/built; npm ci -s; cat node_modules/built/arch';
  expect(await output(sandbox, script)).toBe('index.js\npackage.json\nwasm32\n');
});

test('the registry is reached only through network.allow', async () => {
  await using sandbox = await project({}, { network: undefined });
  const asked = registry.requests.length;
  const { stderr, exitCode } = await sandbox.exec('npm i leaf');
  expect(stderr).toMatch(/GET .*leaf failed: .*network/);
  expect([exitCode, registry.requests.length]).toEqual([1, asked]);
});

test('.npmrc gives the registry, and a token goes only where it was set for', async () => {
  await using sandbox = await project({}, { env: { TOKEN: 'secret' } });
  await sandbox.fs.writeFile(
    '/app/.npmrc',
    `registry=${registry.url}\n${registry.url.slice('http:'.length)}leaf/:_authToken=\${TOKEN}\n`,
  );
  const asked = registry.requests.length;
  await output(sandbox, 'npm i old');
  const sent = registry.requests.slice(asked).filter(({ authorization }) => authorization);
  expect(sent).toEqual([{ url: '/leaf/-/leaf-1.4.0.tgz', authorization: 'Bearer secret' }]);
});

test.each([
  '--audit false leaf',
  'leaf --fund false --save-dev true',
  '--save-exact false --no-save false leaf',
  '--fetch-retries 1 --maxsockets 2 --color always leaf',
  '-DE leaf',
  '--save-ex leaf',
])('install %s saves what real npm saves', async (args) => {
  await using sandbox = await project({});
  const lock = await realNpm(sandbox, ['package.json'], `npm install ${args}`);
  await output(sandbox, `npm install ${args}`);
  expect(await sandbox.fs.readFile('package-lock.json', 'utf8')).toBe(lock);
});

test.each(['--from-a-later-npm leaf', '--os darwin leaf', '--location global leaf'])(
  'install %s is refused',
  async (args) => {
    await using sandbox = await project({});
    const { exitCode, stderr } = await sandbox.exec(`npm install ${args}`);
    expect([exitCode, stderr]).toEqual([1, expect.stringContaining(args.split(' ')[0])]);
    expect(await sandbox.fs.readdir('.')).toEqual(['package.json']);
  },
);

test('--engine-strict and --only are followed', async () => {
  await using sandbox = await project({ devDependencies: { ancient: '1' }, dependencies: { leaf: '1' } });
  expect(await sandbox.exec('npm i --engine-strict')).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('EBADENGINE'),
  });
  expect(await output(sandbox, 'npm i -s --engine-strict --only prod; ls node_modules')).toBe('leaf\n');
});

test('npx runs a local program, or installs one aside', async () => {
  await using sandbox = await project({});
  const script = `npx -y @scope/tool --flag '$(a) b'; ls; npm i -s @scope/tool; npx greet local`;
  expect(await output(sandbox, script)).toBe("hello [ '--flag', '$(a) b' ]\npackage.json\nhello [ 'local' ]\n");
});

test('run, test and init print what real npm prints', async () => {
  const scripts = {
    pretest: 'echo $npm_lifecycle_event $npm_package_name',
    test: 'printf "<%s>"',
    posttest: 'pwd',
    fail: 'exit 3',
  };
  const files = { 'package.json': JSON.stringify({ name: 'app', version: '1.0.0', scripts }) };
  const script = `${NODE_ON_PATH}; export npm_config_update_notifier=false; mkdir My.js; cd My.js
    npm test -- 'a b' '$x'; npm run -s fail; echo $?; npm run absent 2> /dev/null; echo $?
    npm init -y > /dev/null; grep -v '"type"' package.json | tr -d , | sort`;
  await expectSameAsLinux({ script, files }, { programs: { node } });
});

test('progress shows on a terminal, and only there', async () => {
  await using sandbox = await project({ dependencies: { leaf: '1' } });
  let screen = '';
  await sandbox.exec('npm install', { terminal: { cols: 80, rows: 24, write: (text) => (screen += text) } });
  expect(screen).toMatch(/resolving leaf.*fetching leaf@1\.4\.0.*added 1 package/s);
  expect((await sandbox.exec('npm ci')).stderr).toBe('');
});
