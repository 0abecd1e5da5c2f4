/** The scripts of the portable checks. test/live/stops.test.ts also stops each, and resumes it in other engines. */
import { readFileSync } from 'node:fs';

export const DETERMINISTIC = readFileSync(new URL('deterministic.sh', import.meta.url), 'utf8');

export const AS_ON_LINUX = [
  `awk 'BEGIN{for(;;);}' & sleep .1; kill $!; wait $!; echo $?`,
  'f() { (($1)) && f $(($1 - 1)) || echo bottom; }; f 200',
  `seq 1000 ${'| cat '.repeat(50)}| sha256sum`,
  'seq 300000 | sort -r | xz -1 | xz -d | tail -n 2',
  'nonesuch; echo $?',
];

export const ENDLESS = ['while :; do :; done', `awk 'BEGIN{for(;;);}' | cat`, 'sleep 1000'];

export const ENDLESS_RECURSION = { script: '(f() { f; }; f) 2>/dev/null; echo $?; echo whole | cat' };

export const MANY_PROCESSES = {
  script: `for i in {1..125}; do sleep 99 | grep x | sed p | awk 1 & done
    sleep 0; set -- /proc/[0-9]*; echo $#; kill $(jobs -p); wait`,
  options: { limits: { processes: 1024, memoryBytes: 512 << 20 } },
};
