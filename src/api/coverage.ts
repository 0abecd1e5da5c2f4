import { type ByteString, byteStringToText, fromByteString } from '../base/bytes.ts';
import { sha256 } from '../base/digest.ts';
import { Recent } from '../base/recent.ts';
import { isStatement, placeOf, type ScriptCommand, type ScriptReport } from '../kernel/coverage.ts';

interface Position {
  line: number;
  column: number;
}

interface Range {
  start: Position;
  end: Position;
}

/** Istanbul's form. Branches are not measured. */
export interface FileCoverage {
  path: string;
  statementMap: Record<string, Range>;
  fnMap: Record<string, { name: string; decl: Range; loc: Range; line: number }>;
  branchMap: Record<string, never>;
  s: Record<string, number>;
  f: Record<string, number>;
  b: Record<string, never>;
  /** The SHA-256 and the size of the script, by which its file on the host can be found. */
  hash: string;
  size: number;
}

/** By the path of each script. */
export type Coverage = Record<string, FileCoverage>;

/** Gives all the commands of a script. A run parses only as far as it gets. */
export type Parse = (script: Uint8Array) => Promise<Iterable<ScriptCommand>>;

type Commands = Map<number, ScriptCommand>;

/** bash reads the file of `$(<file)` without running a command. */
const READS_FILE = /(?<=\$\(\s*)<[^<&>(][^\s()]*\s*\)/y;

/** Each test has a sandbox of its own, and most run the same scripts. */
const outlines = new Recent<ByteString, { commands?: ScriptCommand[]; hash?: string }>(64);

function positionsIn(text: ByteString): (offset: number) => Position {
  const starts = [0, ...Array.from(text.matchAll(/\n/g), ({ index }) => index + 1)];
  return (offset) => {
    let [low, high] = [0, starts.length];
    while (high - low > 1) {
      const middle = (low + high) >> 1;
      if (starts[middle] <= offset) low = middle;
      else high = middle;
    }
    return { line: low + 1, column: byteStringToText(text.slice(starts[low], offset)).length };
  };
}

function fileCoverage(path: string, text: ByteString, commands: Commands, hash: string): FileCoverage {
  const positionOf = positionsIn(text);
  const lineEnd = (offset: number): number => (text.indexOf('\n', offset) + 1 || text.length + 1) - 1;
  const range = (start: number, end: number): Range => ({ start: positionOf(start), end: positionOf(end) });
  const readsFile = ({ start }: ScriptCommand): boolean => Object.assign(READS_FILE, { lastIndex: start }).test(text);
  const sorted = [...commands.values()].sort((a, b) => a.start - b.start);
  const statements = sorted.filter((command) => isStatement(command) && !readsFile(command));
  const file: FileCoverage = {
    path,
    statementMap: {},
    fnMap: {},
    branchMap: {},
    s: {},
    f: {},
    b: {},
    hash,
    size: text.length,
  };
  for (const [id, { start, runs }] of statements.entries()) {
    file.statementMap[id] = range(start, Math.min(lineEnd(start), statements[id + 1]?.start ?? Infinity));
    file.s[id] = runs;
  }
  for (const [id, { start, name = '', body }] of sorted.filter(({ body }) => body !== undefined).entries()) {
    const { start: last, calls } = commands.get(body as number) ?? { start, calls: 0 };
    const nameStart = text.indexOf(name, start + (text.startsWith('function ', start) ? 'function '.length : 0));
    const loc = range(start, lineEnd(last));
    const decl = nameStart < 0 ? loc : range(nameStart, nameStart + name.length);
    file.fnMap[id] = { name: byteStringToText(name), decl, loc, line: loc.start.line };
    file.f[id] = calls;
  }
  return file;
}

/** The sums of what a sandbox's slots have reported. */
export class CoverageCounts {
  readonly scripts = new Map<ByteString, { readonly text: ByteString; readonly commands: Commands }>();

  add(reports: readonly ScriptReport[]): void {
    for (const { path, text, commands } of reports) {
      // The counts of a file that has been rewritten would be for other lines.
      if (this.scripts.get(path)?.text !== text) this.scripts.set(path, { text, commands: new Map() });
      const sums = this.scripts.get(path)?.commands as Commands;
      for (const command of commands) {
        const sum = sums.get(placeOf(command));
        if (!sum) sums.set(placeOf(command), command);
        else {
          sum.runs += command.runs;
          sum.calls += command.calls;
        }
      }
    }
  }

  async report(parse: Parse): Promise<Coverage> {
    const coverage: Coverage = {};
    for (const [at, { text, commands }] of [...this.scripts]) {
      const outline = outlines.use(text, () => ({}));
      outline.commands ??= [...(await parse(fromByteString(text)))];
      outline.hash ??= await sha256(fromByteString(text));
      const all = new Map([...outline.commands.map((command) => [placeOf(command), command] as const), ...commands]);
      const path = byteStringToText(at);
      coverage[path] = fileCoverage(path, text, all, outline.hash);
    }
    return coverage;
  }
}
