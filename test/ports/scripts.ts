import { sh } from '../support/commands.ts';
import { failing } from '../support/oracle.ts';

/** Each script must print the same on our ports as on Debian's programs. */
export const libcScripts = {
  'error texts': failing(
    /^(rmdir|cat|mkdir|ln): |No space left/,
    sh`mkdir d; touch d/f; ln -s l l; rmdir d; cat d l d/f/x nope; mkdir d; ln d e; echo x >/dev/full`,
  ),
  'signal names': sh`kill -l; for s in HUP TERM USR1 34; do bash -c "sleep 5 & kill -$s \$!; wait \$!; echo \$?" 2>/dev/null; done`,
  'option errors': failing(
    /(invalid|unrecognized) (option|argument)|is ambiguous|requires an argument|^Valid arguments/,
    sh`ls --col=x --no; sort --r; wc -Z; head --lines; echo a | cat - -n; getopt -o ab: -l long: -- x -b1 --lo=2 -c`,
  ),
  'regular expressions': failing(
    /Unmatched/,
    sh`for r in '(a|ab)(c|bcd)' '\bb\w+' '(.)\1' '[[:upper:]]é{2}' '(' 'a{1' '[z-a]'; do
    [[ 'abcd bee Ééé' =~ $r ]]; echo $? "\${BASH_REMATCH[@]}"; done; expr abc : 'a\(.\)'; echo a | sed 's/\(/x/'`,
  ),
  'file name patterns': sh`touch é e .h 'a b' '[x]'; find . -name '?' | sort; find . -iname '[É]' -o -name '\[*' | sort; ls -I '*b'`,
  'long doubles': sh`printf '%.25f %a %.2f %.1f %.0f %g %e\n' 0.1 1 1.005 0.15 2.5 1e4000 1e-4000; seq 0.1 0.1 1; seq -f %.20g 1e18 1e18
    printf '%s\n' 1e3 -inf 0x10 nan 2.5 | sort -g; env printf "%'d %5.2s|%c\n" 1234567 abc é; numfmt --to=iec 123456789012`,
  'wide integers': sh`printf '%d %x %u\n' 9007199254740993 -1 -1; echo $((1<<62)); expr 4294967296 \* 4294967296; seq 4294967295 4294967297
    awk 'BEGIN{print 2^31, 2^53, -2^63, 2^64, 1e30; printf "%d %x\n", 2^40, 2^40; print substr("abc", 2, 2^40), int(2^33/3), 2^33%7}'
    factor 18446744073709551617; jq -n '4294967296*4, 1e1000, (1e10|floor), (5e9 % 7)'; date -ud @99999999999; truncate -s 5G f; stat -c %s f`,
  maths: failing(
    /negative argument/,
    sh`awk 'BEGIN{srand(1); printf "%.17g %.17g %.17g %.17g %s\n", sin(1), exp(1), log(10), atan2(1,2), rand(); print log(-1), -log(0)}'`,
  ),
  'character classes': sh`s='aÉß中😀ǅ́'; echo \${#s} \${s^^} \${s,,}; echo $s | wc -mL; echo $s | grep -o '[[:alpha:]]' | wc -l; printf '%q\n' $'\u200b\u0378'`,
  'invalid UTF-8': failing(
    /Invalid multibyte/,
    sh`for l in C C.UTF-8; do export LC_ALL=$l; s=$'a\xff\xc3\xa9\xf4\x90\x80\x80\xed\xa0\x80\xc3'; echo \${#s}; printf '%q\n' "$s"
    echo "$s" | wc -m; echo "$s" | sed 's/./x/g' | od -c; echo "$s" | grep -c '^.*$'; echo "$s" | awk '{print length}'; env printf '\u00e9\n'; printf '\u00e9\n'; done`,
  ),
  'bad numbers': failing(
    /^printf: |invalid (\w+ )?number|invalid time/,
    sh`env printf '%d %f\n' x y 1z 2z 99999999999999999999 1e99999; printf '%d\n' x 0x 09; head -n x; sleep x`,
  ),
  'unknown locale': failing(
    /cannot change locale|^ls: cannot access/,
    sh`LC_TIME=zz; LC_TIME=zz; unset LC_TIME; LC_ALL=xx_YY.UTF-8 bash -c 's=é; echo \${#s}'; LANG=POSIX ls é; ls é`,
  ),
  buffering: sh`awk 'BEGIN{for(i=0;i<3000;i++){print i; if(i%700==0) print "E" >"/dev/stderr"}}' 2>&1 | cksum
    seq 3000 >f; sed -n p f nope f 2>&1 | grep -n sed; cat f | { sed 1q; head -n2; }; { sed 1q; head -n2; } <f`,
  times: sh`for TZ in UTC Europe/Paris Asia/Kolkata America/New_York EST5EDT '<+0330>-3:30' Foo/Bar; do export TZ
    date -d @1625000000; date -d '2021-11-07 01:30' +%s%z; printf '%(%-d %^b %k %P %Z %s %G)T\n' 1640000000; done
    TZ=UTC; jq -nc '"2021-03-04 05:06:07 +0100" | strptime("%F %T %z") | ., mktime, todate'; awk 'BEGIN{print strftime("%c %_5j", mktime("2020 14 1 0 0 0"))}'`,
  'a variable with no name': sh`env -i =a b=c =d env`,
  'scripts without #!': sh`echo 'echo ran $1' >s; chmod +x s; env ./s 1; echo 2 | PATH=.:$PATH xargs s; env nope; timeout .05 sleep 5; echo $?`,
};

export const toolScripts = {
  bash: failing(
    /eval: .*end of file/,
    sh`f() { local -A m=([k]=v); trap 'echo bye' RETURN; echo \${m[@]@Q} $OSTYPE; }; f; (eval 'if'); cat <(echo a); coproc cat; echo b >&\${COPROC[1]}; read -r x <&\${COPROC[0]}; echo $x`,
  ),
  coreutils: sh`seq 20 | shuf --random-source=<(yes) | sort -n | paste -sd+; mkdir -p a/b; echo x >a/f; cp -a a c; mv c d; ls -R d; stat -c '%a %F' d/f; sha256sum d/f; rm -r a d; dd if=/dev/zero bs=3 count=1 status=none | base64`,
  grep: failing(
    /missing closing/,
    sh`printf 'foo12\nbär\n' >f; grep -oP '(?<=o)\d+|\p{Ll}{3}$' f; egrep -ci 'BÄR|x' f; fgrep -n o f; rgrep -l foo .; grep -P '(' f`,
  ),
  sed: sh`seq 5 >f; sed -i -E '2{N;s/\n/+/};$s/(.)/\1\1/' f; cat f; echo 'echo é' | sed 'e' | sed 's/.*/\U&/'`,
  gawk: failing(
    /division by zero/,
    sh`awk 'BEGIN{"echo a" | getline x; print x; system("echo b"); print "2\n1" | "sort"; close("sort"); n=split("c a b",v); asort(v); print v[1] gensub(/(.)/,"<\\1>",2,"xyz"); print 1/(n-3)}'`,
  ),
  "gawk's extensions": sh`seq 2 >f; awk -i inplace -i join '{v[1] = v[2] = $1; print join(v, 1, 2)}' f; cat f
    awk -l ordchr -l readfile '@load "filefuncs"; BEGIN{stat("f", s); print ord("a"), readfile("f"), s["size"]}'; awk -l nope 1`,
  findutils: sh`mkdir -p a/b; touch a/b/{x,y}; find a -type f -exec echo {} \; | sort; find a -regex '.*/x' -printf '%P %m\n'; seq 4 | xargs -P2 -n2 echo | sort; find a -delete; ls`,
  'diffutils and patch': sh`seq 9 >a; sed s/5/x/ a >b; sed s/8/y/ a >c; diff -u --label a --label b a b | tee p; cmp a b; diff3 -m b a c; sdiff -w20 a b; patch a p; cmp a b`,
  tar: sh`mkdir d; echo x >d/f; ln -s f d/l; for z in z j J -zstd; do tar --sort=name --mtime=@0 --owner=u:1 --group=g:1 -$z -cf t d; tar tvf t; done; rm -r d; tar xf t; cat d/l`,
  compressors: sh`seq 20000 >f; for z in 'gzip -n' bzip2 xz 'zstd --single-thread'; do $z <f | tee c | cksum; $z -d <c | cksum; done; gzip f; zcat f.gz | wc; zgrep -c 9 f.gz; gunzip f.gz; ls`,
  'zip and unzip': sh`mkdir d; seq 999 >d/é; touch -d 2020-01-01 d/é d; zip -X -r z d; unzip -l z; rm -r d; unzip z; cksum d/*; zipinfo -1 z`,
  jq: failing(
    /divisor is zero|Unfinished JSON/,
    sh`echo '{"a":[1,2.5,"é"],"b":null}' | jq -c '.a|map(tostring), (.[2]|test("\\p{L}"), @base64), (.[1]|pow(.;2), sqrt, gamma)'; jq -n '1/0'; jq . <<<'{'`,
  ),
  bc: failing(/Divide by zero/, sh`echo 'scale=30; 4*a(1); 2^200; 1/0' | bc -l`),
  make: failing(
    /bad. Error 1/,
    sh`printf 'all: a b\n\t@echo $^ $(shell echo x) $(wildcard M*)\n%%:\n\t@touch $@\nbad:\n\tfalse\n' >Makefile; make -j2; make bad`,
  ),
  tree: sh`mkdir -p a/b; touch a/é c; ln -s c l; tree; tree -J a`,
  file: sh`echo é >t; printf '#!/bin/sh\n' >s; echo '{"a":1}' >j; gzip -n <t >g; printf '%%PDF-1.4\n' >p; file t s j g p .; file -i t`,
  which: sh`PATH=/usr/bin; which sed nope; echo $?`,
  'util-linux': sh`printf 'a bb\nccc é\n' | tee f | column -t; rev f; hexdump -C f; flock f flock -n f echo no; echo $?; setsid -w echo hi`,
  'getconf, getent and locale': sh`for v in PAGESIZE PATH ARG_MAX INT_MAX CHAR_BIT CLK_TCK 'NAME_MAX .' 'PIPE_BUF .' nope; do getconf $v; done
    getent passwd root 65534 nope; echo $?; getent group 0; LC_TIME=C locale; locale charmap; LC_ALL=C locale charmap; locale -a | grep -x C.utf8`,
  iconv: failing(
    /illegal input sequence/,
    sh`for to in ascii ascii//TRANSLIT ascii//IGNORE latin1 'latin1 -c' latin1//TRANSLIT cp1252 ISO-8859-15 koi8-r utf-16 UTF-16BE utf32; do
    printf 'aé€ß“я😀\n' | iconv -t $to | od -An -tx1; echo \${PIPESTATUS[1]}; done; echo é€ | LC_ALL=C iconv -f utf8 -t ascii//TRANSLIT
    for from in utf8 'utf8 -c' latin1 windows-1252 utf-16; do printf '\xfe\xff\0a\x80\x81' | iconv -f $from -t utf8; echo $?; done`,
  ),
  xxd: sh`echo hello | xxd | tee h; xxd -r h; xxd -p -l12 h`,
  hostname: sh`[ "$(hostname)" = "$(uname -n)" ] && echo same`,
  'less and nano': sh`seq 3 | less; less --version | head -n1; nano --version | head -n1`,
  ncurses: sh`for TERM in xterm xterm-256color vt100 linux screen nope; do export TERM; { tput colors; tput setaf 1; tput cup 2 3; tput kbs; clear; } | od -c; done`,
  procps: sh`ps -o comm= -p $$; [ $(ps -o ppid= -p $(sh -c 'echo $PPID')) ] && echo parent; sleep 9 & sleep .2; pgrep -P $$ -c sleep; pkill -P $$ sleep; wait $! 2>/dev/null; echo $?`,
};
