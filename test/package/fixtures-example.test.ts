import { cpSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { installTarball, newProject, ROOT, run } from './consumer.ts';

const project = newProject();
afterAll(() => rmSync(project, { recursive: true }));

beforeAll(async () => {
  cpSync(join(ROOT, 'examples/fixtures'), project, { recursive: true });
  await installTarball(project);
}, 900_000);

const script = (name: string, ...args: string[]) => run(project, 'npm', 'run', '-s', name, '--', ...args);
const read = (path: string) => readFileSync(join(project, path), 'utf8');

/** The lines of install.sh that an lcov report says never ran. */
function missedIn(report: string) {
  const record = read(report)
    .split('end_of_record')
    .find((each) => /^SF:.*install\.sh$/m.test(each));
  const lines = read('install.sh').split('\n');
  return [...record.matchAll(/^DA:(\d+),0$/gm)].map(([, line]) => lines[Number(line) - 1].trim());
}

const OTHER_MACHINES = ['aarch64) platform=arm64 ;;', '*) die "there is no build for $(uname -m)" ;;'];

test("vitest's tests pass, and its report has the script", async () => {
  const output = await script('test:vitest', '--coverage.reporter=text', '--coverage.reporter=lcov');
  expect(output).toMatch(/Tests +8 passed \(8\)/);
  expect(output).toMatch(/install\.sh +\| +9\d/);
  expect(missedIn('coverage/lcov.info')).toEqual(OTHER_MACHINES);
});

test("Jest's tests pass, and its report has the script", async () => {
  expect(await script('test:jest')).toMatch(/install\.sh +\| +\d/);
  expect(missedIn('coverage/lcov.info')).toContain('die "cannot download $1"');
  expect(missedIn('coverage/lcov.info')).not.toContain('systemctl restart crab');
});

test("node:test's tests pass, and write lcov", async () => {
  expect(await script('test:node')).toMatch(/pass 2\n/);
  expect(missedIn('coverage/shell.lcov')).toContain('systemctl restart crab');
  expect(missedIn('coverage/shell.lcov')).not.toContain('exit 1');
});
