import { cpSync, readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { serveFolder } from '../support/static-server.ts';
import { install, newProject, ownTool, pack, ROOT, run, tool, toolFile, tools } from './consumer.ts';
import { startServer } from './dev-server.ts';

const projects: string[] = [];
let tarball: string;

function emptyProject() {
  projects.push(newProject());
  return projects.at(-1) as string;
}

/** A project that has the tarball, and a file or folder from here. */
async function projectWith(fixture: string, place: string, ...packages: string[]) {
  const project = emptyProject();
  cpSync(join(ROOT, 'test/package', fixture), join(project, place), { recursive: true });
  await install(project, ...packages, tarball);
  return project;
}

beforeAll(async () => {
  await tools.ready();
  tarball = await pack(emptyProject());
}, 900_000);
afterAll(() => {
  for (const project of projects) rmSync(project, { recursive: true });
});

test.each(['ai@6.0.347', 'ai@7.1.21'])('beside %s, it installs and is a tool, to the types too', async (ai) => {
  const project = await projectWith('agent-job.js', 'main.js', ai);
  const output = JSON.parse(await run(project, toolFile('node/bin/node'), 'main.js'));
  expect(output).toEqual({ type: 'json', value: { stdout: '42\n', stderr: '', exitCode: 0 } });
  writeFileSync(
    join(project, 'typed.ts'),
    `import type { ToolSet } from 'ai';
    import { Runtime, Sandbox } from 'hermitsh';
    import { bashTool, execTool } from 'hermitsh/tools';
    export const tools: ToolSet = { bash: bashTool(await Sandbox.create()), exec: execTool(new Runtime()) };`,
  );
  await run(project, ownTool('tsc'), '--strict', '--skipLibCheck', '--noEmit', '--module', 'nodenext', 'typed.ts');
});

describe('Jest, with CommonJS', () => {
  let project: string;
  beforeAll(async () => {
    project = await projectWith('jest-job.cjs', 'job.test.js');
    writeFileSync(join(project, 'package.json'), '{}');
  });

  test.each(['node-20.19', 'node'])('in its default mode, in %s', async (name) => {
    const report = JSON.parse(
      await run(project, toolFile(`${name}/bin/node`), tool('jest'), '--json', '--testTimeout=100000'),
    );
    expect(report).toMatchObject({ success: true, numPassedTestSuites: 1 });
  });

  test('in jsdom, the error names the setting to change', async () => {
    await expect(run(project, 'node', tool('jest'), '--env=jsdom')).rejects.toThrow("testEnvironment to 'node'");
  });
});

describe('Next', () => {
  const next = 'node_modules/next/dist/bin/next';
  let project: string;
  beforeAll(async () => {
    project = await projectWith('next', '.');
  });

  /** Next's own server takes port 0 to mean 3000. */
  async function freePort() {
    const { url, close } = await serveFolder(project);
    await close();
    return new URL(url).port;
  }

  async function expectAnswers(url: string) {
    for (const route of ['node', 'edge', 'api/external'])
      expect(await (await fetch(`${url}/${route}`, { method: 'POST', body: '6' })).text(), route).toBe('42\n09\n');
    expect(await (await fetch(`${url}/page?input=6`)).text()).toContain('<pre>42\n09\n</pre>');
  }

  describe.each(['--webpack', '--turbopack'])('with %s, runs routes of each kind and a server component', (bundler) => {
    test('in development', { timeout: 400_000 }, async () => {
      await expectAnswers(await startServer(project, ['node', next, 'dev', bundler, '-H', '127.0.0.1', '-p', '0']));
    });

    test('built to stand alone, away from node_modules', { timeout: 400_000 }, async () => {
      await run(project, 'node', next, 'build', bundler);
      const elsewhere = join(emptyProject(), 'app');
      renameSync(join(project, '.next/standalone'), elsewhere);
      rmSync(join(project, '.next'), { recursive: true });
      const start = async () =>
        startServer(elsewhere, ['node', 'server.js'], { HOSTNAME: '127.0.0.1', PORT: await freePort() });
      await expectAnswers(await start());

      for (const path of readdirSync(elsewhere, { recursive: true, encoding: 'utf8' }))
        if (/\/gawk\.[^/]*(wasm|bin)$/.test(path) && path.startsWith('.next/server/')) rmSync(join(elsewhere, path));
      const page = await (await fetch(`${await start()}/page?input=6`)).text();
      expect(page).toMatch(/media\/gawk\S+: the build does not hold it.*serverExternalPackages/);
    });
  });
});
