const fs = require('node:fs');
const { Runtime, Sandbox, SandboxError } = require('hermitsh');
const jq = require('hermitsh/programs/jq').default;

// Two have no use here: one is for Vitest, and one needs a page.
const ENTRY_POINTS = Object.keys(require('hermitsh/package.json').exports).filter((name) =>
  /^\.\/(?!vitest|element)\w+$/.test(name),
);

test.each(ENTRY_POINTS)('%s loads', (name) => {
  expect(Object.keys(require(`hermitsh/${name.slice(2)}`))).not.toEqual([]);
});

describe.each([true, false])('with workers: %s', (workers) => {
  const runtime = new Runtime({ workers });
  afterAll(() => runtime.dispose());
  afterEach(() => jest.useRealTimers());

  test('programs, scripts and lazy folders load', async () => {
    const sandbox = await Sandbox.create({ runtime, programs: { jq }, files: { n: Buffer.from('6') } });
    const result = await sandbox.exec(`gzip < n | zcat | jq '. * 7'; TZ=Asia/Tokyo date -d @0 +%H`);
    expect(result).toStrictEqual({ stdout: '42\n09\n', stderr: '', exitCode: 0 });
  });

  test("values pass between Jest's realm and Node's", async () => {
    const mounts = { '/mnt': { fs, root: fs.mkdtempSync('mounted-') } };
    const sandbox = await Sandbox.create({ runtime, mounts, commands: { seven: async () => 7 } });
    await sandbox.fs.writeFile('f', new Uint8Array([104, 105]).buffer);
    await sandbox.fs.utimes('f', new Date(5000), new Date(5000));
    const { stdout, stderr } = await sandbox.exec('cp f /mnt; cat /mnt/f /mnt/none; stat -c %Y f; seven; echo $?');
    expect(stdout + stderr).toBe('hi5\n7\ncat: /mnt/none: No such file or directory\n');
    expect(await sandbox.fs.readFile('f')).toBeInstanceOf(Uint8Array);
  });

  test('a timeout is a SandboxError, even under fake timers', async () => {
    jest.useFakeTimers();
    const sandbox = await Sandbox.create({ runtime });
    const error = await sandbox.exec('sleep 100', { timeoutMs: 50 }).catch((error) => error);
    expect(error).toBeInstanceOf(SandboxError);
    expect(error).toBeInstanceOf(Error);
    expect(error.code).toBe('TIMEOUT');
  });

  test('another entry point shares the same core', async () => {
    const tool = require('hermitsh/tools').bashTool(await Sandbox.create({ runtime }));
    await expect(tool.execute({})).rejects.toBeInstanceOf(SandboxError);
  });
});
