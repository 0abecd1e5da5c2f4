import { test } from 'vitest';
import { expectSameAsLinux, failing } from '../support/oracle.ts';

const SCRIPTS = {
  'a loop with no system call can be killed': "awk 'BEGIN{for(;;);}' & sleep .1; kill $!; wait $!; echo $?",
  'a writer stops when its reader leaves': failing(
    /Broken pipe/,
    'yes | head -n1; echo "${PIPESTATUS[@]}"; trap "" PIPE; yes | head -n1; echo "${PIPESTATUS[@]}"',
  ),
  'a pipe holds 64 KiB':
    'mkfifo p; exec 3<>p; dd if=/dev/zero of=p bs=4k oflag=nonblock status=none 2>/dev/null; dd if=p iflag=nonblock bs=1M status=none 2>/dev/null | wc -c',
  'small writes do not interleave':
    'for c in a b c; do (s=$(printf %3000s | tr " " $c); for i in {1..200}; do echo $s; done) & done | sort | uniq -c | cut -c1-10',
  'a FIFO waits for its partner': failing(
    /No such device/,
    'mkfifo p; (sleep .05; echo first; echo late > p) & cat p; timeout .05 cat p; echo $?; dd of=p oflag=nonblock </dev/null',
  ),
  'read takes one line from a pipe and no more':
    "printf 'a\\\\\\nb\\n\\303\\nc:d\\né\\0f\\nrest\\n' | { read x; read -r y; read -d : z; read -n1 w; read -d '' v; declare -p x y z w v; cat; }; seq 2000 | paste -s | { read l; echo ${#l}; }",
  'read takes one line from a file and no more': failing(
    /Is a directory/,
    "printf 'a b\\\\\\nc\\001d\\177e\\\\ f\\r\\n%2000s\\nx:y\\nrest' z > f; { read a b; read -r c; IFS= read -d : d; declare -p a b c d; cat; } < f; read e < .; echo $?",
  ),
  'descriptors share an offset':
    'seq 5 > f; exec 3<f 4<&3; read a <&3; (read b <&4); read c <&3; echo $a $c; cat /dev/fd/3 | wc -l',
  'an open file outlives its name':
    'exec 3>f 4<f; rm f; echo kept >&3; cat <&4; stat -L -c %h /dev/fd/4; readlink /dev/fd/4',
  'a removed directory can be stood in': failing(
    /^(touch|pwd): /,
    'mkdir d; cd d; rmdir ../d; ls -a; touch f; env pwd; cd ..; pwd',
  ),
  'rename replaces, or says why not': failing(
    /^mv: cannot (move|overwrite)/,
    'mkdir -p a/b c d/e; touch f; mv -T a c; mv -T c d; mv c c/b; mv -T f c; mv -T c f; find . | sort',
  ),
  'permissions and umask': failing(
    /Permission denied|not permitted/,
    'umask 027; mkdir d; touch d/f; stat -c %a d d/f; chmod 600 d; cat d/f; ls d; chmod 100 d; ls d; rm d/f; chown 0 d; touch /usr/x',
  ),
  links: failing(
    /Too many levels|Not a directory|not allowed/,
    'ln -s a b; ln -s b a; cat a; echo x > f; ln f g; stat -c %h f; ln -s f/ s; cat s; ln . h; ln -s new dangling; echo y > dangling; cat new',
  ),
  'times keep nanoseconds':
    'touch -d "2001-02-03 04:05:06.123456789" f; TZ=UTC stat -c %y f; touch -d @-1 f; stat -c %Y f',
  interpreters: failing(
    /required file not found|Is a directory/,
    'printf "#!/bin/echo one two\\n" > a; printf "#!./a\\n" > b; printf "#!/nope\\n" > c; echo "echo plain" > d; chmod +x a b c d; ./b x; ./c; ./d; env ./d; ./; cp /bin/echo echo; ./echo copied',
  ),
  'a script with CRLF or a byte-order mark fails as it does natively': failing(
    /required file not found|sh: No such file/,
    'printf "#!/bin/sh\\r\\necho a\\r\\n" > a; printf "\\xef\\xbb\\xbf#!/bin/sh\\necho b\\n" > b; chmod +x a b; ./a; ./b',
  ),
  'an argument may be too long': failing(/too long/, '/bin/true "$(printf %140000s)"; echo $?'),
  'a handler interrupts wait and lets read go on':
    'trap "echo caught" USR1; (sleep .1; kill -USR1 $$; sleep .1) & wait; echo $?; wait; read x < <(sleep .05; kill -USR1 $$; sleep .05; echo line); echo $x',
  'ignored signals stay ignored across exec':
    'trap "" INT; bash -c "kill -INT \\$\\$; echo alive"; env --block-signal=TERM bash -c "kill \\$\\$; echo blocked"',
  'stop and continue':
    'exec 2>&-; set -m; sleep 9 & kill -STOP $!; wait $! 2>/dev/null; echo $?; kill $!; kill -CONT $!; sleep .1; kill -0 $! 2>/dev/null || echo gone',
  'process groups':
    'timeout .1 bash -c "sleep 9 & sleep 9"; echo $?; setsid -w bash -c "trap \\"echo group\\" TERM; kill 0"; echo outside',
  'the devices': failing(
    /No space left|^e$/,
    'head -c3 /dev/zero | od -An -tx1; echo x > /dev/full; cat /dev/null; echo e > /dev/stderr; echo in | cat /dev/stdin; stat -c "%F %t %T" /dev/null /dev/urandom',
  ),
  'bash recurses thousands deep': 'f() { if (($1)); then f $(($1 - 1)); else echo ${#FUNCNAME[@]}; fi; }; f 3000',
  'errors are in the words of bash': failing(
    /nonesuch|absent|operand expected|end of file/,
    'nonesuch; cat < absent; cd absent; echo $((1 +))\nif',
  ),
};

test.each(Object.entries(SCRIPTS))('%s', (_, script) => expectSameAsLinux(script));
