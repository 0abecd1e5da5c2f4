/** Classic races of shell scripts. Each script should print `expected`, and only the mended one always does. */
export const RACES: Record<string, { expected: string; racy: string; mended: string }> = {
  'a missing wait': {
    expected: 'built\n',
    racy: 'echo built > out & ls / > /dev/null; date > /dev/null; cat out',
    mended: 'echo built > out & ls / > /dev/null; date > /dev/null; wait; cat out',
  },
  'a check-then-create lock': {
    expected: 'won\n',
    racy: 'job() { if [ ! -e lock ]; then : > lock; echo won; fi; }; job & job & wait',
    mended: 'job() { if mkdir lock 2> /dev/null; then echo won; fi; }; job & job & wait',
  },
  'a lost update': {
    expected: '2\n',
    racy: 'echo 0 > n; add() { read -r n < n; echo $((n + 1)) > n; }; add & add & wait; cat n',
    mended: 'echo 0 > n; add() { flock 9; read -r n < n; echo $((n + 1)) > n; } 9> lock; add & add & wait; cat n',
  },
  'SIGPIPE under pipefail': {
    expected: 'found\n',
    racy: 'set -o pipefail; list() { echo a; echo b; }; list | grep -q a && echo found',
    mended: 'set -o pipefail; list() { echo a; echo b; }; list | grep a > /dev/null && echo found',
  },
  'a file that is read while it is written': {
    expected: 'whole\n',
    racy: 'echo a=1 > conf; echo a=2 > conf & grep -q a= conf && echo whole; wait',
    mended: 'echo a=1 > conf; { echo a=2 > new; mv new conf; } & grep -q a= conf && echo whole; wait',
  },
  'a pipeline that overwrites its input': {
    expected: 'a\nb\n',
    racy: 'printf "b\\na\\n" > list; sort < list | tee list > /dev/null; cat list',
    mended: 'printf "b\\na\\n" > list; sort -o list list; cat list',
  },
  'a shared temporary file': {
    expected: 'a\nb\n',
    racy: 'job() { echo $1 > /tmp/job.$$; cp /tmp/job.$$ $1; }; job a & job b & wait; cat a b',
    mended: 'job() { t=$(mktemp); echo $1 > $t; cp $t $1; }; job a & job b & wait; cat a b',
  },
  'a process substitution that nobody waits for': {
    expected: 'logged\n',
    racy: 'echo logged > >(read -r line; echo "$line" > log); ls / > /dev/null; date > /dev/null; cat log',
    mended: 'echo logged > >(read -r line; echo "$line" > log); wait $!; cat log',
  },
  'a signal that comes before the trap': {
    expected: 'cleaned\n',
    racy: '(trap "echo cleaned; exit" TERM; while :; do sleep 1; done) & ls / > /dev/null; date > /dev/null; kill $!; wait',
    mended:
      'mkfifo ready; (trap "echo cleaned; exit" TERM; : > ready; while :; do sleep 1; done) & : < ready; kill $!; wait',
  },
  'a client that starts before its server': {
    expected: 'hello\n',
    racy: '(mkfifo requests; cat requests) & ls / > /dev/null; date > /dev/null; ls -l / > /dev/null; [ -p requests ] && echo hello > requests || kill $!; wait',
    mended: 'mkfifo requests; cat requests & echo hello > requests; wait',
  },
};
