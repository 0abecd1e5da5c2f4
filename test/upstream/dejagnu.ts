/** Most of findutils' tests are a few plain commands in Tcl. Those are put into bash; any with logic are left out. */
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { UpstreamTest } from './suites.ts';

const WORD = /\{((?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*)\}(?=\s|$)|"((?:[^"\\]|\\.)*)"|((?:[^\s\\]|\\.)+)/gs;
const ESCAPES: Record<string, string> = { n: '\n', t: '\t' };

const wordsOf = (text: string) =>
  [...text.matchAll(WORD)].map(
    ([, braced, quoted, bare]) => braced ?? (quoted ?? bare).replace(/\\(.)/gs, (_, next) => ESCAPES[next] ?? next),
  );
const inBash = (words: string[]) =>
  words.map((word) => (/^([<>|]|2>\/dev\/null)$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`)).join(' ');

/** Checks as the suite's own find_start and xargs_start do. */
const CHECKS = `expected() { cat "$base.$1" 2>/dev/null; }
find_start() { find "\${@:2}" >../out && status=p || status=f; [ $status = $1 ] && diff <(sort ../out) <(expected xo | sort); }
xargs_start() {
  xargs "\${@:4}" <"\${2:+\${base%/*}/../inputs/}\${2:-/dev/null}" >../out 2>../err
  [ $? = $(tr pf 01 <<<$1) ] && diff ../out <(expected xo) && { [[ $3 = s* ]] || diff ../err <(expected xe); }
}`;

function translate(line: string) {
  const [command, ...rest] = wordsOf(line);
  const [status, options = '', input = '', errors = '', instead] = rest;
  if (/^(?:(?!\{).)*[$[]/.test(line)) return undefined;
  if (command === 'exec') return inBash(rest);
  if (command === 'set' && /^env\(\w+\)$/.test(rest[0]))
    return `export ${inBash([`${rest[0].slice(4, -1)}=${rest[1]}`])}`;
  if (command === 'find_start' && rest.length === 2) return inBash([command, status, ...wordsOf(options)]);
  if (command === 'xargs_start' && !instead) return inBash([command, status, input, errors, ...wordsOf(options)]);
}

export function dejaGnuTests(tree: string, folder: string): UpstreamTest[] {
  const names = readdirSync(join(tree, folder), { recursive: true, encoding: 'utf8' });
  return names
    .filter((name) => /\..*\/.*\.exp$/.test(name))
    .map((name) => {
      const lines = readFileSync(join(tree, folder, name), 'latin1').match(/^[ \t]*[^#\s].*/gm) ?? [];
      const commands = lines.map(translate);
      const start = `export LC_ALL=C; base=$PWD/${folder}/${name.slice(0, -4)}; mkdir "$TMPDIR/here"; cd "$TMPDIR/here"`;
      return {
        name,
        script: [start, CHECKS, ...commands.map((command) => `${command} || exit`)].join('\n'),
        excluded: commands.includes(undefined) ? 'needs Tcl' : undefined,
      };
    });
}
