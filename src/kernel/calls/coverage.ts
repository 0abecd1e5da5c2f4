import { type ByteString, toByteString } from '../../base/bytes.ts';
import { BLOCKED, type Errno, isErrno } from '../../base/errno.ts';
import { pathOf } from '../../fs/locate.ts';
import { FIRST_USER_INO } from '../../fs/volume.ts';
import { CommandType, isStatement, placeOf, type ScriptCounts } from '../coverage.ts';
import { RegularFile } from '../files/volume-file.ts';
import type { Process } from '../process/process.ts';

/** What follows is taken to be the payload of an archive that unpacks itself. */
const MAX_SCRIPT_BYTES = 4 * 1024 * 1024;

const scriptOf = ({ kernel }: Process, script: number): ScriptCounts | undefined => kernel.coverage?.[script - 1];

/** Leaves no trace: not in the offset, nor in the fuel. */
function readWhole(process: Process, file: RegularFile): ByteString | Errno {
  const call = process.continuedCall();
  const { offset } = file;
  const { debt } = process;
  call.peeked ??= new Uint8Array(Math.min(file.inode.size, MAX_SCRIPT_BYTES));
  file.offset = 0;
  const read = file.read(process, call.peeked, 0, call.peeked.length);
  file.offset = offset;
  process.debt = debt;
  return isErrno(read) ? read : toByteString(call.peeked, 0, read);
}

/** The calls of bash's patch for coverage. Scripts, commands and substitutions are numbered from one, and zero is none. */
export const coverageCalls = {
  coverScript(process: Process, fd: number): number | Errno {
    const scripts = process.kernel.coverage;
    const file = scripts && process.descriptors.get(fd);
    if (!scripts || !(file instanceof RegularFile) || !file.openedAs || file.inode.ino < FIRST_USER_INO) return 0;
    const text = readWhole(process, file);
    if (isErrno(text)) return text === BLOCKED ? text : 0;
    const folder = pathOf(process.volume, process.volume.current(file.openedAs.directory));
    if (folder === undefined || file.openedAs.directory.virtual) return 0;
    const path = `${folder === '/' ? '' : folder}/${file.openedAs.name}`;
    return (
      scripts.findIndex((known) => known.path === path && known.text === text) + 1 ||
      scripts.push({ path, text, commands: [], indexes: new Map(), substitutions: [], hasNews: true })
    );
  },

  /** bash has parsed a command. */
  coverCommand(process: Process, script: number, start: number, type: number, name: ByteString, body: number): number {
    const counts = scriptOf(process, script);
    if (!counts) return 0;
    const { commands, indexes } = counts;
    const place = placeOf({ start, type });
    if (!indexes.has(place)) {
      indexes.set(place, commands.length);
      const definition = type === CommandType.function &&
        commands[body - 1] && { name, body: placeOf(commands[body - 1]) };
      commands.push({ start, type, ...definition, runs: 0, calls: 0 });
      counts.hasNews = true;
    }
    return (indexes.get(place) as number) + 1;
  },

  coverRun(process: Process, script: number, command: number, isCall: boolean): 0 {
    const counts = scriptOf(process, script);
    const known = counts?.commands[command - 1];
    if (!known) return 0;
    if (isCall) known.calls++;
    else known.runs++;
    counts.hasNews = true;
    return 0;
  },

  keepSubstitution(
    process: Process,
    script: number,
    commandStart: number,
    start: number,
    end: number,
    text: ByteString,
  ): 0 {
    const substitutions = scriptOf(process, script)?.substitutions;
    if (substitutions?.every((known) => known.start !== start))
      substitutions.push({ commandStart, start, end, text: text.trim() });
    return 0;
  },

  /** The substitution with this text that belongs to `command`, which is the last that started. */
  findSubstitution(process: Process, script: number, command: number, text: ByteString): number {
    const counts = scriptOf(process, script);
    const from = counts?.commands[command - 1]?.start;
    if (!counts || from === undefined) return 0;
    const wanted = text.trim();
    const alike = counts.substitutions.filter((known) => known.text === wanted);
    // A redirection after `done` or `esac`, or a pattern of `case`, comes later than the place of its command.
    const found =
      alike.find(({ commandStart }) => commandStart === from) ??
      alike.find(
        ({ commandStart }) =>
          commandStart > from && !counts.commands.some((other) => other.start === commandStart && isStatement(other)),
      );
    return found ? counts.substitutions.indexOf(found) + 1 : 0;
  },

  /** bash has parsed a command of a substitution again. They come in the same order, so it is the first from `next` on. */
  commandAgain(process: Process, script: number, substitution: number, next: number, type: number): number {
    const counts = scriptOf(process, script);
    const within = counts?.substitutions[substitution - 1];
    if (!within) return 0;
    for (let at = Math.max(0, next - 1); at < counts.commands.length; at++) {
      const command = counts.commands[at];
      if (command.type === type && command.start >= within.start && command.start <= within.end) return at + 1;
    }
    return 0;
  },
};
