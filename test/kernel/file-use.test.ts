import { test } from 'vitest';
import { expectSameAsLinux } from '../support/oracle.ts';

/** Runs a script with a terminal of its own, and prints what that shows of its results. */
const onTerminal = (script: string) => ({
  files: { inner: script },
  script: `gawk 'BEGIN { c = "exec bash inner 2>&1"; PROCINFO[c, "pty"] = 1; while ((c |& getline) > 0) if (/^got/) print }'`,
});

test.each(
  Object.entries({
    'a write or a resize past the limit on size raises SIGXFSZ':
      'ulimit -f 1; { head -c 2000 /dev/zero >f; echo $?; env echo more >>f; echo $?; truncate -s 2000 g; echo $?; } 2>/dev/null; wc -c f g',
    'a read of a raw terminal gives nothing when its time is up': onTerminal(
      'for tenths in 0 1; do stty -icanon min 0 time $tenths; echo got $(cat | wc -c); done',
    ),
    'a background job is stopped for reading, for changing the terminal and, with tostop, for writing': onTerminal(
      `set -m; try() { "$@" & wait $!; echo got $?; kill -9 $! 2>/dev/null; }
      try cat; try stty -echo; try env echo; stty tostop; try env echo`,
    ),
  }),
)('%s', (_, script) => expectSameAsLinux(script));
