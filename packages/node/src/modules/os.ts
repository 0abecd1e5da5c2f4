import * as constants from 'unenv/node/internal/os/constants';
import { readText } from '../core/io.ts';

const { sys } = native;

const UTSNAME_FIELD = 65;

function uname(field: number): string {
  const fields = new Uint8Array(6 * UTSNAME_FIELD);
  sys.uname(fields);
  return native.decodeUtf8(fields.subarray(field * UTSNAME_FIELD, fields.indexOf(0, field * UTSNAME_FIELD)));
}

function sysinfo(): { uptime: number; total: number; free: number } {
  const words = new Uint32Array(96);
  sys.sysinfo(words);
  return { uptime: words[0], total: words[4] * words[13], free: words[5] * words[13] };
}

function userInfo(): { uid: number; gid: number; username: string; homedir: string; shell: string } {
  const entries = readText('/etc/passwd')
    .split('\n')
    .map((line: string): string[] => line.split(':'));
  const [username, , uid, gid, , homedir, shell] =
    entries.find((entry: string[]): boolean => entry[2] === `${sys.getuid()}`) ?? [];
  return { uid: Number(uid), gid: Number(gid), username, homedir, shell };
}

const loopback = {
  address: '127.0.0.1',
  netmask: '255.0.0.0',
  family: 'IPv4',
  mac: '00:00:00:00:00:00',
  internal: true,
  cidr: '127.0.0.1/8',
};

export default {
  EOL: '\n',
  devNull: '/dev/null',
  constants: { ...constants },
  userInfo,
  type: (): string => uname(0),
  hostname: (): string => uname(1),
  release: (): string => uname(2),
  version: (): string => uname(3),
  machine: (): string => uname(4),
  arch: (): string => process.arch,
  platform: (): string => process.platform,
  endianness: (): string => 'LE',
  homedir: (): string => process.env.HOME ?? userInfo().homedir,
  tmpdir: (): string => (process.env.TMPDIR || process.env.TMP || process.env.TEMP || '/tmp').replace(/(.)\/$/, '$1'),
  uptime: (): number => sysinfo().uptime,
  totalmem: (): number => sysinfo().total,
  freemem: (): number => sysinfo().free,
  loadavg: (): number[] => [0, 0, 0],
  availableParallelism: (): number => 1,
  cpus: (): object[] => [{ model: 'wasm32', speed: 0, times: { user: 0, nice: 0, sys: 0, idle: 0, irq: 0 } }],
  networkInterfaces: (): object => ({ lo: [{ ...loopback }] }),
};
