/** Peak resident memory over the starting workloads, with each shell in a process of its own. */
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { startWorkerd } from '../test/support/workerd.ts';
import { contenders } from './support/contenders.ts';
import { megabytes, report } from './support/report.ts';
import { logs, workloads } from './support/workloads.ts';

type Name = keyof typeof contenders;

const SCRIPTS = workloads.filter(({ core }) => core).map(({ script }) => script);
/** Fills the files, then the memory, then the output, each up to its default limit. */
const EVERY_LIMIT = 'yes > f; for _ in {1..40}; do yes | dd bs=1M status=none | sleep 9 & done 2>&-; sleep 1; yes';

function statusBytes(pid: number, field: 'VmRSS' | 'VmHWM'): number {
  return 1024 * Number(new RegExp(`${field}:\\s*(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]);
}

async function growth(pid: number, run: () => Promise<unknown>): Promise<string> {
  const before = statusBytes(pid, 'VmRSS');
  await run();
  return megabytes(statusBytes(pid, 'VmHWM') - before);
}

const inThisProcess = (name: Name): Promise<string> =>
  growth(process.pid, async () => {
    const shell = await contenders[name](logs);
    for (const script of SCRIPTS) await shell.run(script);
  });

const inOwnProcess = (name: Name) => async (): Promise<string> =>
  execFileSync(process.execPath, [...process.execArgv, process.argv[1]], {
    env: { ...process.env, CONTENDER: name },
    encoding: 'utf8',
  }).trim();

const inWorkerd = (scripts: readonly string[], files: Record<string, string>) => async (): Promise<string> => {
  const workerd = await startWorkerd(`
    import { Sandbox } from 'hermitsh';
    ${['gawk', 'grep', 'sed'].map((name) => `import ${name} from 'hermitsh/programs/${name}';`).join('\n')}
    export default {
      async fetch(request) {
        const { scripts, files } = await request.json();
        const sandbox = await Sandbox.create({ files, programs: { gawk, grep, sed } });
        for (const script of scripts) await sandbox.exec(script).catch((error) => error.code === 'LIMIT' || Promise.reject(error));
        await sandbox.dispose();
        return new Response();
      },
    };`);
  return growth(workerd.pid, async () => {
    const response = await fetch(workerd.url, { method: 'POST', body: JSON.stringify({ scripts, files }) });
    if (!response.ok) throw new Error(workerd.log());
  }).finally(workerd.close);
};

if (process.env.CONTENDER) console.log(await inThisProcess(process.env.CONTENDER as Name));
else {
  await report({
    'hermitsh, through the worker': inOwnProcess('worker'),
    'hermitsh, with `workers: false`': inOwnProcess('inline'),
    'just-bash': inOwnProcess('just-bash'),
    bashkit: inOwnProcess('bashkit'),
    'hermitsh in workerd': inWorkerd(SCRIPTS, logs),
    'hermitsh in workerd, with a script that reaches its limits': inWorkerd([EVERY_LIMIT], {}),
  });
}
