import { cpSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { ENGINES, startEngine } from '../support/engines.ts';
import { serveFolder } from '../support/static-server.ts';
import { newProject, ROOT, run } from './consumer.ts';
import { expectTrueLicence } from './licence.ts';

const NAMES = ['node', 'python', 'sqlite'];
const SCRIPT = `sqlite3 t.db 'create table t as select 6 a'
  python3 -c 'import json, sqlite3; print(json.dumps(sqlite3.connect("t.db").execute("select a * 7 from t").fetchall()))' |
  node -p 'JSON.parse(fs.readFileSync(0)).flat()'`;
const OUTPUT = '[ 42 ]\n';

const project = newProject();

/** Lays a package out as npm would. */
function install(name: string, from: string) {
  for (const part of ['package.json', 'dist']) {
    cpSync(join(from, part), join(project, 'node_modules', name, part), { recursive: true });
  }
}

beforeAll(() => {
  install('hermitsh', ROOT);
  symlinkSync(join(ROOT, 'node_modules'), join(project, 'node_modules/hermitsh/node_modules'));
  for (const name of NAMES) install(`@hermitsh/${name}`, join(ROOT, 'packages', name));
});
afterAll(() => rmSync(project, { recursive: true }));

test('the command line finds the packages that are installed, and those in a checkout', async () => {
  expect(await run(project, 'node', 'node_modules/hermitsh/dist/cli.js', '-c', SCRIPT)).toBe(OUTPUT);
  expect(await run(ROOT, 'node', 'dist/cli.js', '-c', SCRIPT)).toBe(OUTPUT);
});

test.each(NAMES)('@hermitsh/%s carries its licences', (name) => {
  const notices = readFileSync(join(project, 'node_modules/@hermitsh', name, 'dist/COPYRIGHT'), 'utf8');
  const sources = name === 'node' ? ['quickjs'] : ['sqlite3', 'readline'];
  for (const source of [...sources, 'musl']) expect(notices).toContain(`==== ${source}: `);
  const listed = expectTrueLicence(join(project, 'node_modules/@hermitsh', name)).join();
  expect(listed).toContain(name === 'node' ? 'pkg:npm/semver@' : 'pkg:deb/debian/readline@');
});

test.each(NAMES)("@hermitsh/%s has the export conditions of hermitsh's own programs", (name) => {
  const exportsOf = (folder: string) => JSON.parse(readFileSync(join(ROOT, folder, 'package.json'), 'utf8')).exports;
  const own = JSON.stringify(exportsOf('.')['./programs/*'])
    .replaceAll('programs/*/', '')
    .replace('programs/package', 'index');
  expect(JSON.stringify(exportsOf(`packages/${name}`)['.'])).toBe(own);
});

test.each(ENGINES.filter((name) => name !== 'node'))('the installed packages run in %s', async (name) => {
  const headers = { 'access-control-allow-origin': '*' };
  const server = await serveFolder(join(project, 'node_modules/@hermitsh'), { headers });
  onTestFinished(() => server.close());
  // A browser takes them from another origin, as from a CDN.
  const from = (pack: string) => (name === 'workerd' ? `@hermitsh/${pack}` : `${server.url}${pack}/dist/index.js`);
  const uses = join(project, `${name}.js`);
  writeFileSync(
    uses,
    `import { Sandbox } from 'hermitsh';
    ${NAMES.map((pack) => `import ${pack} from '${from(pack)}';`).join('\n')}
    export async function exec(script) {
      const sandbox = await Sandbox.create({ programs: { ${NAMES} } });
      return sandbox.exec(script).finally(() => sandbox.dispose());
    }`,
  );
  const engine = await startEngine(name, pathToFileURL(uses));
  onTestFinished(() => engine.close());
  expect(await engine.call('exec', SCRIPT)).toEqual({ stdout: OUTPUT, stderr: '', exitCode: 0 });
});
