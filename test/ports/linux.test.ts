import { describe, test } from 'vitest';
import { sh } from '../support/commands.ts';
import { expectSameAsLinux, failing } from '../support/oracle.ts';

const assumptions = {
  '/dev/fd': sh`exec 3>f; echo a >/dev/fd/3; exec 3<f; rm f; cat /dev/fd/3; echo b | cat /dev/stdin; diff <(echo a) <(echo b); tee >(wc -l) </dev/null | cat`,
  'output thrown away': sh`for c in 'grep 1' 'grep -c 1' 'grep -l 1' 'grep -v 1' cat 'head -1' 'tail -1' sort 'cmp - /dev/null'; do seq 99 | $c >/dev/null 2>&1; echo $?; done`,
  coprocesses: sh`coproc C { read -r x; echo "<$x>"; read -r x; }; p=$C_PID; echo a >&\${C[1]}; read -ru \${C[0]} y; echo >&\${C[1]}; wait $p; echo $y $?`,
  'read -t': sh`mkfifo p; exec 3<>p; read -t .05 -u3; echo $?; read -t 0 -u3; echo $?; printf ab >&3; read -t .05 -u3 x; echo $? $x; echo c >&3; read -t 9 -u3 x; echo $? $x`,
  'wait -n': sh`mkfifo p; (read <p; exit 4) & (exit 3) & wait -n -p who; echo $? $((who == $!)); (echo >p; sleep 9) >/dev/null 2>&1 & wait -n; echo $?; kill $!`,
  timeout: sh`timeout 9 true; echo $?; timeout .05 sleep 9; echo $?; timeout --preserve-status -s USR1 .05 sleep 9; echo $?; timeout 1 nope; echo $?
    timeout 9 yes | head -n1; echo \${PIPESTATUS[0]}`,
  ulimit: failing(
    /Too many open files|cannot modify limit|File too large/,
    sh`(ulimit -n 6; ulimit -n; paste /dev/null{,,,}; ulimit -n 7); (ulimit -f 1; trap '' XFSZ; head -c 2000 /dev/zero >f; wc -c f); ulimit -s`,
  ),
  'umask and times': sh`umask 027; touch f; mkdir d; stat -c %a f d; umask -S; { times; time :; } 2>&1 | tr 0-9 0`,
  locks: sh`exec 3>l 4>l; flock -s 3; flock -sn 4; echo $?; flock -n l true; echo $?; flock -w .05 -E 7 l true; echo $?; exec 3>&- 4>&-; flock -n l echo free`,
  'sparse files': sh`truncate -s 1G f; echo x >>f; cp f g; stat -c %s g; [ $(du -k g | cut -f1) -lt 99 ] && echo sparse; tar Scf t f; [ $(wc -c <t) -lt 99999 ] && echo small`,
  users: failing(
    /^chown: .*not permitted/,
    sh`echo ~root ~nobody ~nope; id root www-data; id -un 65534; getent passwd daemon 33; getent group sys 50; stat -c '%U %G' /usr; chown root .; [ "$(whoami)" = "$(id -un)" ]`,
  ),
  'programs that start programs': failing(
    /status 255/,
    sh`mkdir d; touch d/{a,b}; find d -type f -execdir echo {} + | wc -w; seq 6 | xargs -P3 -I{} sh -c 'echo {}' | sort
    echo 1 | xargs sh -c 'exit 255'; echo $?; awk 'BEGIN{print system("exit 3"); print "a" |& "cat"; close("cat", "to"); "cat" |& getline x; print x}'
    seq 4 | split -l2 --filter='wc -l'; tar czf - d | tar tz | sort; printf 'a: b c\nb c:\n\t@$(MAKE) -s d\nd:;' >Makefile; make -sj3; echo $?`,
  ),
  'commands under other names': sh`cp /bin/cat c; echo a | ./c; ln -s /bin/echo l; ./l b; cp /bin/install i; ./i -d d; (exec -a x cat /proc/self/cmdline nope)
    cp '/bin/[' t; ./t a ]; echo $?; /bin/ls nope; /usr/bin/grep a nope; /usr/bin/find nope; /usr/bin/diff nope d`,
  'a working folder that was removed': failing(
    /^touch: /,
    sh`mkdir -p a/b; cd a/b; rmdir ../b; ls; touch f ../g; ls ..; cd ..; pwd`,
  ),
  // Linux gives sed either the end of its input or an error when awk closes the terminal, by a race.
  'pseudo-terminals': sh`seq 3 | awk 'BEGIN{c = "[ -t 0 ] && sed s/^/+/ </dev/tty 2>/dev/null"; PROCINFO[c, "pty"] = 1} {print |& c; c |& getline; print} END{print close(c)}' | head -n3
    awk 'BEGIN{c = "seq 30000"; PROCINFO[c, "pty"] = 1; while ((c |& getline) > 0) sum += $1; print sum}'; exec 3<>/dev/ptmx; [ -t 3 ]`,
  'creating a name that ends in a slash': failing(
    /Is a directory|no.such.: No such/,
    sh`ln -s l l; ln -s no/such m; : >l/; : >m/; : >n/; : >no/such/`,
  ),
  stdbuf: failing(
    /invalid mode/,
    sh`seq 2 >f; for o in L 0 8192; do stdbuf -o$o awk '{print; print "e" >"/dev/stderr"}' f 2>&1; stdbuf -o$o sed -n 'p;w /dev/stderr' f 2>&1; done
    seq 3 | { stdbuf -i0 sed 1q; cat; }; stdbuf -oX true; stdbuf -oL nope`,
  ),
  'tail -f': sh`: >f; mkfifo p; tail -f f >p & exec 3<p; for x in a b; do echo $x >>f; read -ru3 y; echo $y; done; kill $!`,
  'long double arithmetic': failing(
    /^numfmt: value too large/,
    sh`seq 1000 50 9000 | numfmt --to=si | cksum; seq 0.01 0.07 9 | numfmt --format=%.1f --round=up | cksum
    seq -f %.25g 0.1 0.1 1; numfmt 12345678901234567890; numfmt --from=si 1.1K 2.3M 4.35G`,
  ),
  'numbers out of range': sh`for n in 1e-310 1e-400 1e400 0x1p-1070 0 inf; do timeout $n true; echo $?; awk -v n=$n 'BEGIN{print n+0}'; done`,
};

describe('what scripts assume of Linux', () => {
  test.each(Object.entries(assumptions))('%s', (_, script) => expectSameAsLinux(script));
});

const inputs = {
  'every byte': Uint8Array.from({ length: 512 }, (_, at) => at),
  'invalid UTF-8': Buffer.from('a\xff b\n\xc3\n\xed\xa0\x80 a\n', 'latin1'),
  CRLF: 'b 1\r\na 2\r\n\r\n',
  'a byte-order mark': '\ufeffa b\nc\n',
  'no final newline': 'b 1\na 2',
  nothing: '',
};

const THROUGH_EVERY_TOOL = sh`tee f; while read -r c; do echo "= $c"; eval "$c" <f; echo $?; done <<'END'
cat -A; tac f; sort f; uniq f; wc f; head -n1 f; tail -n1 f; nl f; fold -w3 f; expand f; paste f f
cut -c2- f; tr a-z A-Z; fmt f; od -c f; base64 f | base64 -d; column -t f; hexdump -C f; xxd f | xxd -r
grep a f; grep -a . f; grep -c '' f; grep -aoP '\w+' f
sed 's/.$/X/' f; sed -z 's/a/b/'; awk '{print NF, length, toupper($1)}' f
jq -R . f; jq . f
xargs -0 printf '%q\n'
file f; diff f /dev/null; diff -au --label a --label f /dev/null f | patch --binary -so g; cmp f g
gzip | gunzip; xz | unxz; tar c f | tar xO; zip -q z f; unzip -p z
x=$(<f); printf '%q\n' "$x"; while IFS= read -r l; do echo "\${#l}"; done
END`;

const ODD_NAMES = sh`mkdir d; cd d; for n in -n ' ' $'a\nb' $'\xff' '*' 'é' '"' \\ $'\r' $(printf %0255d 0); do echo x >"./$n"; done; : >$(printf %0256d 0)
  ls; ls -b; printf '%q\n' *; find . -print0 | sort -z | xargs -0 stat -c %N; md5sum -- *; grep x -- *; wc -c -- *; tree
  tar --sort=name -cf ../t .; tar tf ../t; mkdir ../e; tar xf ../t -C ../e; diff -r . ../e; cp -r . ../c; rm -v -- *`;

describe('bad input passes through as it does natively', () => {
  test.each(Object.entries(inputs))('%s', (_, stdin) =>
    expectSameAsLinux({
      script: THROUGH_EVERY_TOOL,
      stdin,
      errors: /binary file matches|multibyte|^jq: parse|^cmp: EOF|null byte/,
    }),
  );
  test.each(Object.entries(inputs))('%s, as a script', (_, content) =>
    expectSameAsLinux({
      script: 'bash s; echo $?; . ./s; chmod +x s; ./s',
      files: { s: content },
      errors: /^(\.\/)?s: |Exec format/,
    }),
  );
  test('odd file names', () => expectSameAsLinux(failing(/File name too long/, ODD_NAMES)));
});
