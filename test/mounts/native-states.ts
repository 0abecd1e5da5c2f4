import { spawn } from 'node:child_process';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { ENV } from './support.ts';

const CHANGING_CALLS = '/^(openat|write|pwrite64|ftruncate|(mkdir|unlink|symlink|f?chmod)(at)?|rename(at2?)?|rmdir)$';
/** What programs name at random, and files that hold random numbers, pids or inode numbers. */
const TEMPORARY = /(?<=(^|\/)(sed|tmp_[a-z]+_))\w{6}$|(?<=\.tmp-)\d+/;
const VOLATILE = /(^|\/)(index(\.lock)?|gc\.pid(\.lock)?|db-journal|(packs|refs)_\w+)$/;

/** For each path, its kind and mode, and its contents. */
export type State = Map<string, [string, string]>;

export function stateOf(root: string): State {
  const state: State = new Map();
  const paths = [''];
  for (const path of paths) {
    const whole = join(root, path);
    const stats = fs.lstatSync(whole);
    if (stats.isDirectory()) paths.push(...fs.readdirSync(whole).map((name) => join(path, name)));
    const contents = stats.isSymbolicLink()
      ? fs.readlinkSync(whole)
      : stats.isFile() && !VOLATILE.test(path)
        ? fs.readFileSync(whole, 'latin1')
        : '';
    state.set(path.replace(TEMPORARY, 'X').replace(/(?<=\/(packs|refs)_)\w+$/, 'X'), [
      stats.mode.toString(8),
      contents,
    ]);
  }
  return state;
}

export const differences = (a: State, b: State): string[] =>
  [...new Set([...a.keys(), ...b.keys()])].filter(
    (path) => a.get(path)?.[0] !== b.get(path)?.[0] || a.get(path)?.[1] !== b.get(path)?.[1],
  );

/** Runs a script natively, stopping it after each system call that could change a file, and gives each tree that it left. */
export async function nativeStates(root: string, script: string): Promise<State[]> {
  const args = [
    '-f',
    '-qq',
    '-s0',
    '-o/dev/stdout',
    `-etrace=${CHANGING_CALLS},copy_file_range`,
    '-einject=copy_file_range:error=ENOSYS',
    `-einject=${CHANGING_CALLS}:signal=SIGSTOP`,
  ];
  const tracer = spawn(
    'sh',
    ['-c', 'strace "$@" | cat', '-', ...args, 'bash', '-c', `umask 022; exec > /dev/null; ${script}`],
    {
      cwd: root,
      env: ENV,
      stdio: ['ignore', 'pipe', 'ignore'],
    },
  );
  const states = [stateOf(root)];
  const mayHaveChanged = new Set();
  for await (const line of createInterface(tracer.stdout)) {
    const pid = Number.parseInt(line, 10);
    if (!line.includes('---') && !/O_RDONLY(?!.*O_CREAT)| = -1 /.test(line)) mayHaveChanged.add(pid);
    if (!line.includes('stopped by SIGSTOP')) continue;
    const state = mayHaveChanged.delete(pid) && stateOf(root);
    if (state && differences(state, states.at(-1)).length > 0) states.push(state);
    process.kill(pid, 'SIGCONT');
  }
  return states;
}

/** One write may come in other pieces than natively, so a file may also be on its way from one state's to the next's. */
export function isPassedThrough(state: State, states: State[]): boolean {
  return states.some((before, at) => {
    const [path, ...others] = differences(state, before);
    if (path === undefined) return true;
    const [mode, contents] = state.get(path) ?? ['gone', ''];
    const [old, next] = [before.get(path), states[at + 1]?.get(path)];
    return (
      others.length === 0 &&
      old !== undefined &&
      next?.[0] === mode &&
      contents.startsWith(old[1]) &&
      next[1].startsWith(contents)
    );
  });
}
