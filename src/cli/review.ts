import { posix } from 'node:path';
import type { MountChange } from 'hermitsh';
import { openAlone, openCopy, type State } from './state-file.ts';
import { subcommand, UsageError } from './usage.ts';

const DIFF_HELP = `Usage: hermitsh diff FILE [PATH]

Prints the changes that the sandbox of hermitsh mcp --state FILE has made to its mounts, as a patch for git apply.
PATH is a mount or a path in one, as the sandbox sees it. It is needed if several mounts have changes.
`;

const APPLY_HELP = `Usage: hermitsh apply FILE [PATH...]

Writes the changes that the sandbox of hermitsh mcp --state FILE has made to the mounted folders, and lists them.
With any conflict it writes nothing. Each PATH is a path in a mount, as the sandbox sees it. Stop the server first.
`;

/** A model has chosen these characters, and a terminal would let them hide lines from the one who reviews. */
const visible = (text: string): string =>
  text.replace(
    /[^\P{Cc}\t\n]|[\u202a-\u202e\u2066-\u2069]/gu,
    (mark) => `<U+${mark.charCodeAt(0).toString(16).padStart(4, '0')}>`,
  );

const isWithin = (path: string, folder: string): boolean => path === folder || path.startsWith(`${folder}/`);

/** A relative path starts at the only mount. */
function resolve({ mounts }: State, path: string): string {
  if (!path.startsWith('/') && mounts.length !== 1) throw new UsageError(`${path} must be an absolute path in a mount`);
  return posix.resolve(mounts[0]?.path ?? '/', path);
}

async function changesIn({ sandbox, mounts }: State, paths: readonly string[]): Promise<MountChange[]> {
  const tops = paths.length > 0 ? paths : mounts.map(({ path }) => path);
  return (await sandbox.changes()).filter(({ path }) => tops.some((top) => isWithin(path, top)));
}

export const diff = subcommand(
  { name: 'diff', help: DIFF_HELP, flags: {}, takesOperands: true },
  async (_, [file, path, extra]) => {
    if (!file || extra !== undefined) throw new UsageError(DIFF_HELP.split('\n')[0]);
    await using state = await openCopy(file);
    const chosen = path === undefined ? [] : [resolve(state, path)];
    const changes = await changesIn(state, chosen);
    const changed = state.mounts
      .map(({ path }) => path)
      .filter((top) => changes.some(({ path }) => isWithin(path, top)));
    const [top, other] = path === undefined ? changed : chosen;
    if (other) throw new UsageError(`${changed.join(' and ')} have changes; give one as PATH`);
    const patch = top ? await state.sandbox.diff({ path: top }) : '';
    process.stdout.write(process.stdout.isTTY ? visible(patch) : patch);
    // git runs what some of these hold.
    const inGit = changes.filter(({ path }) => /\/\.git(\/(?!objects(\/|$))|$)/i.test(path));
    for (const { path, kind } of inGit)
      console.error(visible(`hermitsh: not in the patch, but applied too: ${kind} ${path}`));
    for (const { path } of changes.filter(({ conflict }) => conflict))
      console.error(visible(`hermitsh: conflict: ${path} has changed on this machine too`));
    return 0;
  },
);

export const apply = subcommand(
  { name: 'apply', help: APPLY_HELP, flags: {}, takesOperands: true },
  async (_, [file, ...given]) => {
    if (!file) throw new UsageError(APPLY_HELP.split('\n')[0]);
    await using state = await openAlone(file);
    const paths = given.map((path) => resolve(state, path));
    const changes = await changesIn(state, paths);
    if (changes.length + paths.length > 0) await state.sandbox.apply({ paths: paths.length > 0 ? paths : undefined });
    for (const { path, kind } of changes) console.log(visible(`${kind} ${path}`));
    return 0;
  },
);
