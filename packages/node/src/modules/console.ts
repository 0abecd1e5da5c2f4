import { colorDepth } from '../core/colors.ts';
import { formatWithOptions, inspector } from '../core/format.ts';
import { terminalModes, writeAll } from '../core/io.ts';
import { now } from '../core/timers.ts';

interface Output {
  write(text: string): unknown;
  readonly isTTY?: boolean;
}

function Console(this: Loose, first: Loose, second?: Output): Loose {
  const options = first?.write ? { stdout: first, stderr: second } : first;
  const { stdout, stderr = stdout, colorMode = 'auto', inspectOptions } = options;
  const counts = new Map<string, number>();
  const timers = new Map<string, number>();
  let indent = '';

  const hasColor = (to: Output): boolean => (colorMode === 'auto' ? Boolean(to.isTTY) && colorDepth() > 1 : colorMode);
  const print = (to: Output, args: unknown[]): void => {
    const text = formatWithOptions({ colors: hasColor(to), ...inspectOptions }, ...args);
    to.write(`${indent ? indent + text.replaceAll('\n', `\n${indent}`) : text}\n`);
  };
  const log = (...args: unknown[]): void => print(stdout, args);
  const error = (...args: unknown[]): void => print(stderr, args);
  const group = (...args: unknown[]): void => {
    if (args.length > 0) log(...args);
    indent += '  ';
  };
  const timeLog = (label: string = 'default', ...args: unknown[]): void => {
    if (!timers.has(label)) return void process.emitWarning(`No such label '${label}' for console.timeEnd()`);
    const elapsed = now() - (timers.get(label) as number);
    log(`${label}: ${elapsed < 1000 ? `${Number(elapsed.toFixed(3))}ms` : `${(elapsed / 1000).toFixed(3)}s`}`, ...args);
  };

  return Object.assign(this ?? {}, {
    log,
    info: log,
    debug: log,
    dirxml: log,
    error,
    warn: error,
    group,
    groupCollapsed: group,
    timeLog,
    dir: (value: unknown, how?: object): void =>
      log(inspector().inspect(value, { customInspect: false, colors: hasColor(stdout), ...how })),
    table: (data: Loose, properties?: string[]): void =>
      log(Object(data) === data ? require('../core/table.ts').drawTable(data, properties) : data),
    time: (label: string = 'default'): void => void timers.set(label, now()),
    countReset: (label: string = 'default'): void => void counts.delete(label),
    clear: (): void => void (stdout.isTTY && stdout.write('\x1b[1;1H\x1b[0J')),
    groupEnd(): void {
      indent = indent.slice(2);
    },
    timeEnd(label: string = 'default'): void {
      timeLog(label);
      timers.delete(label);
    },
    count(label: string = 'default'): void {
      counts.set(label, (counts.get(label) ?? 0) + 1);
      log(`${label}: ${counts.get(label)}`);
    },
    assert(holds: unknown, ...args: unknown[]): void {
      if (!holds) error(`Assertion failed${args.length > 0 ? `: ${args[0]}` : ''}`, ...args.slice(1));
    },
    trace: function trace(...args: unknown[]): void {
      const report: Loose = { name: 'Trace', message: formatWithOptions({}, ...args) };
      Error.captureStackTrace(report, trace);
      error(report.stack);
    },
  });
}

/** Goes through `process.stdout` only once a script has touched that, which spares loading streams. */
function standardOutput(name: 'stdout' | 'stderr', fd: number): Output {
  return {
    isTTY: terminalModes(fd) !== undefined,
    write(text: string): void {
      const stream = Object.getOwnPropertyDescriptor(process, name)?.value;
      if (!stream) return void writeAll(fd, text);
      stream.write(
        text,
        (failure?: Error): unknown =>
          failure && stream.listenerCount('error') === 0 && stream.once('error', (): void => {}),
      );
    },
  };
}

export default Console.call({ Console }, standardOutput('stdout', 1), standardOutput('stderr', 2));
