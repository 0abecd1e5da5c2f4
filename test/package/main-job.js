import { Runtime, Sandbox } from 'hermitsh';
import jq from 'hermitsh/programs/jq';

// It needs programs, a script (zcat), a lazy folder (time zones) and an imported package.
const SCRIPT = `seq 3 | gzip | zcat | awk '{ n += $1 } END { print n }' | jq '. * 7'; TZ=Asia/Tokyo date -d @0 +%H`;

async function main() {
  let text = '';
  for (const workers of [true, false]) {
    const runtime = new Runtime({ workers, ...globalThis.locations });
    const sandbox = await Sandbox.create({ runtime, programs: workers || globalThis.locations ? {} : { jq } });
    const { stdout, stderr } = await sandbox.exec(SCRIPT);
    text += stdout + stderr;
  }
  return text;
}

// Nothing is disposed: an idle runtime must let the process exit.
globalThis.outcome = main().catch((error) => error.message);
globalThis.outcome.then(console.log);
