import fc from 'fast-check';
import { command } from '../support/commands.ts';

const { constantFrom: oneOf } = fc;
const piece = oneOf(
  ...['a', 'é', "'b  c'", '"$v"', '$v', '"$@"', '$*', '\\ ', '*', '[fg]', '{1,2}', '""', '$?', '$((7/2))'],
  ...["$'\\xff\\t'", '${v^^}', '${#v}', '${v@Q}', '"${v#?}"', '${u:-x y}', '${v/é/\\&&}', '`echo  z`'],
);
const word = fc.array(piece, { minLength: 1, maxLength: 3 }).map((pieces) => pieces.join(''));
const file = oneOf('f', 'g', '/dev/null', '/dev/full', 'no/such');
const redirection = fc.oneof(
  command`${oneOf('>', '>>', '2>', '&>', '3>', '3<>')}${file}`,
  oneOf('2>&1', '>&2', '>&-', '>&3', '3>&1', '</dev/null', '<missing', '>>/dev/stderr'),
  command`<<<${word}`,
);
const signal = oneOf('USR1', 'TERM', 'HUP', 'PIPE', 'ALRM');
/** Each reads all of its input before it writes, so no order of turns shows. */
const filter = oneOf('sort', 'wc', 'tac', 'cksum', '{ mapfile m; echo "${m[@]@Q}"; }', 'sed -z s/a/b/');

const { list } = fc.letrec<{ statement: string; list: string }>((tie) => ({
  list: fc.array(tie('statement'), { minLength: 1, maxLength: 2 }).map((statements) => statements.join('\n')),
  statement: fc.oneof(
    { maxDepth: 2 },
    fc.oneof(
      command`${oneOf('echo', 'env echo', "printf '<%s>'", "env printf '%q\\n'", 'set --')} ${word} ${word}`,
      command`${oneOf('v', 'IFS')}=${word}`,
      oneOf(
        'false',
        'nope',
        './f',
        'cksum f g',
        'read -r v',
        'echo $? "${PIPESTATUS[@]}"',
        'set -o pipefail',
        'trap -p',
      ),
      command`trap ${oneOf("'echo trap $?'", "''", '-')} ${fc.oneof(signal, oneOf('EXIT', 'ERR'))}`,
      command`(trap 'echo caught' ${signal}; kill -${signal} "$BASHPID"; echo after) 2>/dev/null`.map(
        (text) => `{ ${text}; } 2>/dev/null`,
      ),
      command`exec ${oneOf('3>f', '3>>g', '3<>f', '3>&-', '<f', '<<<text')}`,
    ),
    command`{ ${tie('list')}; } ${redirection}`,
    command`(${oneOf('', 'set -e;', 'set -u;')} ${tie('list')}; exit ${oneOf('', 3, 300)}) ${redirection}`,
    command`{ ${tie('list')}; } | ${filter}`,
    command`v=$( ${tie('list')} ); echo "$v"`,
    command`tac <( ${tie('list')} )`,
    command`{ ${tie('list')}; } & wait "$!"; echo $?`,
    command`{ ${tie('list')}; } ${oneOf('&&', '||')} { ${tie('list')}; }`,
    command`for v in ${word}; do ${tie('list')}; done`,
  ),
}));

/** Small scripts of redirections, pipes, subshells, traps and jobs. */
export const randomScript = fc
  .array(list, { minLength: 1, maxLength: 4 })
  .map((lists) => [`v='é *'; set -- 1 '2 3'`, ...lists, 'cksum *'].join('\n'));
