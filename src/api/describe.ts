import { type ByteString, byteStringToText } from '../base/bytes.ts';
import type { Introduction } from '../base/introduction.ts';
import { normalPath } from '../base/paths.ts';
import type { Context } from './context.ts';
import type { SandboxOptions } from './options.ts';

/** What a model is likely to try, beyond bash and coreutils. It is told which of them are here and which are not. */
const NOTABLE = `grep sed awk find diff patch git jq curl wget make tar gzip xz zip file tree bc python3 node npm perl
  sqlite3 openssl rsync pip gcc rg ssh docker`.split(/\s+/);
/** With these, the text stays under 300 words however much the sandbox has. */
const MAX_NAMED = { programs: 30, mounts: 8, urls: 12 } as const;

/** A name stays one word, and cannot pass for a sentence of the description. */
const quoted = (name: string): string =>
  /^[\w./:@%+~-]+$/.test(name) ? name : JSON.stringify(name).replace(/\s/g, escapeOf);
const escapeOf = (space: string): string => `\\u${space.charCodeAt(0).toString(16).padStart(4, '0')}`;

function listed(names: readonly string[], most = Infinity): string {
  const shown = names.slice(0, most).map(quoted).join(', ');
  return names.length > most ? `${shown} and ${names.length - most} more` : shown;
}

function size(bytes: number): string {
  const power = Math.min(3, Math.floor(Math.log2(bytes) / 10));
  return `${Number((bytes / 1024 ** power).toFixed(1))} ${['bytes', 'KiB', 'MiB', 'GiB'][power]}`;
}

function programs({ link }: Context, { commands = {}, programs = {} }: SandboxOptions): string[] {
  const { installation } = link.programs;
  const nameOf = (path: string): string => path.slice(path.lastIndexOf('/') + 1);
  const paths = [...installation.programs, ...installation.links, ...installation.assets].map(([path]) => path);
  const installed = new Set(
    paths.filter((path) => /\/s?bin\/[^/]+$/.test(path)).map((path) => nameOf(byteStringToText(path))),
  );
  for (const [name, command] of Object.entries(commands)) if (!command) installed.delete(nameOf(name));
  const added = [...Object.keys(programs), ...Object.keys(commands)].filter(
    (name) => installed.has(nameOf(name)) && !NOTABLE.includes(name),
  );
  const present = [...NOTABLE.filter((name) => installed.has(name)), ...new Set(added)];
  const missing = NOTABLE.filter((name) => !installed.has(name));
  return [
    `Programs: GNU bash and coreutils${present.length > 0 ? `, ${listed(present, NOTABLE.length + MAX_NAMED.programs)}` : ''}; ls /usr/bin lists all.`,
    `${missing.length > 0 ? `Not installed: ${listed(missing)}. ` : ''}Native binaries do not run, and apt cannot add programs.`,
  ];
}

function mounts({ link }: Context): string[] {
  const { mounts: specs = [] } = link.settings;
  const sentence = (writable: boolean, effect: string): string[] => {
    const paths: ByteString[] = specs.filter((spec) => spec.writable === writable).map(({ mount }) => mount);
    const names = listed(
      paths.map((path) => byteStringToText(path)),
      MAX_NAMED.mounts,
    );
    return paths.length > 0 ? [`The user's files are in ${names}${effect}`] : [];
  };
  if (specs.length === 0) return ["Nothing of the user's machine is mounted."];
  return [
    ...sentence(true, ', and changes there reach the user at once.'),
    ...sentence(false, ', but changes there do not reach the user until they apply them.'),
  ];
}

function limits({ link }: Context): string {
  const { memoryBytes, fsBytes, outputBytes, processes, fuel } = link.settings.limits;
  const all: [number, string][] = [
    [memoryBytes, `${size(memoryBytes)} of memory`],
    [fsBytes, `${size(fsBytes)} of files`],
    [processes, `${processes} processes`],
    [outputBytes, `${size(outputBytes)} of output`],
    [fuel, 'a budget of work for each command'],
  ];
  const inForce = all.filter(([value]) => value < Infinity).map(([, text]) => text);
  return `Limits: ${inForce.join(', ') || 'none'}.`;
}

/** What a model should know of a sandbox, from the options that it was made with. */
export function introduce(context: Context, options: SandboxOptions, cwd = '.'): Introduction {
  const { allow = [] } = options.network ?? {};
  const lines = [
    `A Linux sandbox like a small Debian. You are ${context.user}, and start in ${quoted(byteStringToText(normalPath(context.cwd, cwd)))}.`,
    ...programs(context, options),
    ...mounts(context),
    allow.length > 0
      ? `Network: only localhost, and HTTP requests to URLs under ${listed(allow, MAX_NAMED.urls)} are allowed.`
      : 'There is no network, apart from localhost.',
    limits(context),
    ...(options.deterministic ? ['The clock is virtual, so the date is not the real one.'] : []),
    ...(options.onExec ? ["The sandbox's owner may refuse a program, which then exits with 126."] : []),
  ];
  return { text: lines.join('\n'), variables: Object.keys(options.env ?? {}) };
}
