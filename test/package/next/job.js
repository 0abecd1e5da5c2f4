import { Sandbox } from 'hermitsh';
import gawk from 'hermitsh/programs/gawk';
import gzip from 'hermitsh/programs/gzip';

// It needs programs, a script (zcat), a lazy folder (time zones) and a timer.
const SCRIPT = `gzip | zcat | awk '{ print $1 * 7 }'; sleep 0.01; TZ=Asia/Tokyo date -d @0 +%H`;

export async function job(stdin) {
  const sandbox = await Sandbox.create({ programs: { gawk, gzip } });
  try {
    const { stdout, stderr } = await sandbox.exec(SCRIPT, { stdin });
    return stdout + stderr;
  } catch (error) {
    return error.message;
  } finally {
    await sandbox.dispose();
  }
}
