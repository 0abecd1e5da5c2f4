import type { ByteString } from '../base/bytes.ts';

/** What bash reports of the script files that it runs. See its patch for coverage. */

/** The numbers of bash's `enum command_type`. */
export const CommandType = { for: 0, case: 1, simple: 4, select: 5, function: 7, arith: 10, cond: 11, arithFor: 12 };

/** The others, such as `if` and `{`, do nothing but run their parts, and their place is that of their end. */
export const isStatement = ({ type }: ScriptCommand): boolean =>
  type !== CommandType.function && Object.values(CommandType).includes(type);

export interface ScriptCommand {
  /** The offset in the file. */
  readonly start: number;
  readonly type: number;
  /** A function's definition has these two. The second is the place of its body. */
  readonly name?: ByteString;
  readonly body?: number;
  runs: number;
  /** How often it has run as a function's body. */
  calls: number;
}

/** Tells a command from the others of its script. */
export const placeOf = ({ start, type }: Pick<ScriptCommand, 'start' | 'type'>): number => 16 * start + type;

export interface Substitution {
  /** The start of the command that it is part of. */
  readonly commandStart: number;
  readonly start: number;
  readonly end: number;
  /** As bash prints it, which is how it keeps it. */
  readonly text: ByteString;
}

export interface ScriptReport {
  readonly path: ByteString;
  readonly text: ByteString;
  /** In the order of parsing. */
  readonly commands: ScriptCommand[];
}

export interface ScriptCounts extends ScriptReport {
  /** For each place, the index in `commands`. */
  readonly indexes: Map<number, number>;
  readonly substitutions: Substitution[];
  hasNews: boolean;
}

/** The counts since the last time. */
export function takeCounts(scripts: readonly ScriptCounts[]): ScriptReport[] {
  return scripts.flatMap((script) => {
    if (!script.hasNews) return [];
    const commands = script.commands.map((command) => ({ ...command }));
    for (const command of script.commands) command.runs = command.calls = 0;
    script.hasNews = false;
    return [{ path: script.path, text: script.text, commands }];
  });
}
