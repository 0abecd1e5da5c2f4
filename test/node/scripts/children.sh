echo 'process.on("message", (m) => { process.send({ twice: m * 2 }); process.disconnect() })' > child.js
node --input-type=module - <<'JS' > out
import cp from 'node:child_process';
import { once } from 'node:events';
import { promisify } from 'node:util';
console.log(cp.execSync('echo $A; pwd', { env: { A: 'é' }, cwd: '/tmp', encoding: 'utf8' }));
console.log(cp.execFileSync('cat', { input: Buffer.alloc(300_000) }).length);
const brief = ({ status, signal, error, stderr }) => console.log(status, signal, error?.code, `${stderr}`);
brief(cp.spawnSync('sh', ['-c', 'echo e >&2; exit 3'])); brief(cp.spawnSync('absent')); brief(cp.spawnSync('sleep', ['100'], { timeout: 20 }));
console.log(cp.spawnSync('yes', { maxBuffer: 10 }).error.code);
try { cp.execSync('exit 2'); } catch (e) { console.log(e.message, e.status); }
console.log(await promisify(cp.exec)('echo a | tr a b'), await promisify(cp.exec)('echo no >&2; false').catch((e) => [e.code, e.message]));
const sort = cp.spawn('sort');
sort.stdin.end('b\na\n'); sort.stdout.on('data', (chunk) => console.log(`${chunk}`));
console.log(await once(sort, 'close'));
const sleeper = cp.spawn('sleep', ['100']);
sleeper.kill(); console.log(await once(sleeper, 'exit'));
console.log((await once(cp.spawn('absent'), 'error'))[0].message);
const child = cp.fork('child.js', { execArgv: [] });
child.send(21); child.on('message', (m) => console.log(m));
console.log(await once(child, 'close'));
JS
cat out
