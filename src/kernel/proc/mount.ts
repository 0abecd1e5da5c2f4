import { PID_MAX } from '../../base/constants.ts';
import { HOSTNAME, type SystemImage } from '../../fs/image/system-image.ts';
import { SYSTEM, systemCalls } from '../calls/system.ts';
import type { Process } from '../process/process.ts';
import { gatewayFolder } from './gateway-folder.ts';
import { folder, link, listing, type Members, memberOf, text } from './nodes.ts';
import { clockTicks, processFolder } from './process-folder.ts';
import { socketTables } from './socket-tables.ts';

function memoryText(viewer: Process): string {
  const { totalMemory, freeMemory } = systemCalls.sysinfo(viewer);
  const amounts = {
    MemTotal: totalMemory,
    MemFree: freeMemory,
    MemAvailable: freeMemory,
    Buffers: 0,
    Cached: 0,
    SwapTotal: 0,
    SwapFree: 0,
  };
  return Object.entries(amounts)
    .map(([name, bytes]) => `${`${name}:`.padEnd(16)}${String(Math.floor(bytes / 1024)).padStart(8)} kB\n`)
    .join('');
}

const forEachProcessor = ({ processors }: Process['kernel'], line: (number: number) => string): string =>
  Array.from({ length: processors }, (_, number) => line(number)).join('');

const cpuText = ({ kernel }: Process): string =>
  forEachProcessor(
    kernel,
    (number) => `processor\t: ${number}\nmodel name\t: WebAssembly\ncpu cores\t: ${kernel.processors}\n\n`,
  );

function statText({ kernel }: Process): string {
  const uptime = kernel.clock.monotonic();
  const idle = (count: number): string => `0 0 0 ${count * clockTicks(uptime)} 0 0 0 0 0 0\n`;
  const each = forEachProcessor(kernel, (number) => `cpu${number} ${idle(1)}`);
  return `cpu  ${idle(kernel.processors)}${each}btime ${Math.floor((kernel.clock.realtime() - uptime) / 1000)}\n`;
}

function randomUuid(viewer: Process): string {
  const bytes = systemCalls.random(viewer, 16);
  bytes[6] = 0x40 | (bytes[6] & 0x0f);
  bytes[8] = 0x80 | (bytes[8] & 0x3f);
  const digits = [...bytes].map((byte) => byte.toString(16).padStart(2, '0')).join('');
  return `${digits.replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-')}\n`;
}

function loadText({ kernel }: Process): string {
  const running = [...kernel.processes.values()].filter((process) => process.isRunning).length;
  return `${`${running}.00 `.repeat(3)}${running}/${kernel.processes.size} ${kernel.counters.nextPid - 1}\n`;
}

const MEMBERS: Members = {
  cpuinfo: text(cpuText),
  gateway: gatewayFolder,
  loadavg: text(loadText),
  meminfo: text(memoryText),
  mounts: link(() => 'self/mounts'),
  net: socketTables,
  self: link((viewer) => String(viewer.pid)),
  stat: text(statText),
  sys: folder({
    kernel: folder({
      hostname: text(() => `${HOSTNAME}\n`),
      osrelease: text(() => `${SYSTEM.release}\n`),
      ostype: text(() => `${SYSTEM.name}\n`),
      pid_max: text(() => `${PID_MAX}\n`),
      random: folder({ uuid: text(randomUuid) }),
    }),
  }),
  uptime: text(({ kernel }) => `${(kernel.clock.monotonic() / 1000).toFixed(2)} 0.00\n`),
  version: text(() => `${SYSTEM.name} version ${SYSTEM.release} ${SYSTEM.version}\n`),
};

const numbered = <T>(table: Map<number, T>, name: string): T | undefined =>
  String(Number(name)) === name ? table.get(Number(name)) : undefined;

/** Gives /proc and /dev/pts their members. They depend only on who looks, so sandboxes can share the image. */
export function mountVirtualFolders(image: SystemImage): void {
  const proc = image.at('/proc');
  proc.virtual ??= listing(
    () => proc,
    ({ kernel }) => [...[...kernel.processes.keys()].map(String), ...Object.keys(MEMBERS)],
    (name, { kernel }) => {
      const process = numbered(kernel.processes, name);
      return process ? processFolder(process) : memberOf(MEMBERS, name);
    },
  );
  const terminals = image.at('/dev/pts');
  terminals.virtual ??= listing(
    () => terminals,
    ({ kernel }) => [...kernel.terminals.keys()].map(String),
    (name, { kernel }) => {
      const terminal = numbered(kernel.terminals, name);
      return terminal && (() => terminal.inode);
    },
  );
}
