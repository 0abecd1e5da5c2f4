import type { Coverage, FileCoverage } from 'hermitsh';
import * as is from '../../base/checks.ts';
import { coverageRule } from './lcov.ts';

const SKIPPED_FOLDERS = ['node_modules', '.git'];

/** How many names, from the end, two paths have in common. */
function likeness(a: string, b: string): number {
  const [ours, theirs] = [a, b].map((path) => path.split(/[\\/]/).reverse());
  return (ours.findIndex((name, at) => name !== theirs[at]) + 1 || ours.length + 1) - 1;
}

/** Finds the file that a script came from by its bytes, however it got into the sandbox and whatever it is called there. */
class Project {
  // Not imported, so that the rest of this entry point loads in a browser.
  readonly #fs = process.getBuiltinModule('node:fs');
  readonly #path = process.getBuiltinModule('node:path');
  readonly #bySize = new Map<number, string[]>();
  readonly #hashes = new Map<string, string>();

  constructor(readonly root: string) {
    if (!this.#fs.existsSync(root)) is.refuse(`the option root of addCoverage does not exist: ${root}`);
    const folders = [this.#path.resolve(root)];
    for (const folder of folders) {
      for (const name of this.#allows(folder) ? this.#fs.readdirSync(folder).sort() : []) {
        const path = this.#path.join(folder, name);
        const stats = this.#fs.lstatSync(path, { throwIfNoEntry: false });
        if (stats?.isDirectory() && !SKIPPED_FOLDERS.includes(name)) folders.push(path);
        if (!stats?.isFile()) continue;
        if (!this.#bySize.has(stats.size)) this.#bySize.set(stats.size, []);
        this.#bySize.get(stats.size)?.push(path);
      }
    }
  }

  sourceOf({ path, size, hash }: FileCoverage): string | undefined {
    const same = this.#bySize.get(size)?.filter((candidate) => this.#hashOf(candidate) === hash);
    return same?.sort((a, b) => likeness(b, path) - likeness(a, path))[0];
  }

  #allows(path: string): boolean {
    try {
      this.#fs.accessSync(path, this.#fs.constants.R_OK);
      return true;
    } catch {
      return false;
    }
  }

  #hashOf(path: string): string | undefined {
    const { createHash } = process.getBuiltinModule('node:crypto');
    if (!this.#hashes.has(path) && this.#allows(path))
      this.#hashes.set(path, createHash('sha256').update(this.#fs.readFileSync(path)).digest('hex'));
    return this.#hashes.get(path);
  }
}

const projects = new WeakMap<Coverage, Project>();

function addCounts(total: FileCoverage, more: FileCoverage): void {
  for (const [counts, places] of [
    ['s', 'statementMap'],
    ['f', 'fnMap'],
  ] as const) {
    const startOf = (file: FileCoverage, id: string): string => {
      const place = file[places][id];
      const { line, column } = ('loc' in place ? place.loc : place).start;
      return `${line}:${column}`;
    };
    // The ids differ if one run parsed more than the other, as past an alias that it had defined.
    const ids = new Map(Object.keys(total[counts]).map((id) => [startOf(total, id), id]));
    for (const [id, count] of Object.entries(more[counts])) {
      const own = ids.get(startOf(more, id)) ?? String(Object.keys(total[counts]).length);
      Object.assign(total[places], { [own]: more[places][id] });
      total[counts][own] = (total[counts][own] ?? 0) + count;
    }
  }
}

/**
 * Adds a sandbox's coverage to `total`, under the paths of the project's files. Those are looked for below `root`, by
 * default the working directory. Scripts that are not among them are left out. Returns `total`.
 */
export function addCoverage(total: Coverage, coverage: Coverage, options: { root?: string } = {}): Coverage {
  is.check('the total', total, is.object);
  is.check('the coverage', coverage, coverageRule);
  is.checkOptions('addCoverage', options, { root: is.name });
  const { root = process.cwd() } = options;
  if (projects.get(total)?.root !== root) projects.set(total, new Project(root));
  for (const file of Object.values(coverage)) {
    const path = projects.get(total)?.sourceOf(file);
    if (path === undefined) continue;
    total[path] ??= { ...file, path, statementMap: {}, fnMap: {}, s: {}, f: {} };
    addCounts(total[path], file);
  }
  return total;
}
