export interface Workload {
  readonly kind: string;
  readonly id: string;
  readonly script: string;
  /** Part of the starting set, whose figures are reported apart. */
  readonly core: boolean;
}

const lines = (count: number, line: (index: number) => string): string =>
  Array.from({ length: count }, (_, index) => `${line(index)}\n`).join('');

const accessLog = (count: number): string =>
  lines(
    count,
    (i) =>
      `10.0.${(i * 7) % 251}.${i % 13} - - [01/Jan/2026:${String(i % 24).padStart(2, '0')}:00:00 +0000] ` +
      `"GET /p/${(i * i) % 1009} HTTP/1.1" ${[200, 200, 404, 500, 301][i % 5]} ${(i * 37) % 1000}`,
  );

const WORDS = 'größe naïve Łódź 那覇 日本語 привет мир straße café über the quick brown fox jumps 🌊 ocean'.split(' ');
const prose = (count: number): string =>
  lines(count, (i) =>
    Array.from({ length: 9 }, (_, k) => WORDS[(i * 31 + k * k * (i % 7) + k) % WORDS.length]).join(' '),
  );

const records = (count: number): string =>
  JSON.stringify(
    Array.from({ length: count }, (_, id) => ({
      id,
      group: `g${id % 17}`,
      price: (id * 37) % 1000,
      tags: ['a', `t${id % 5}`],
    })),
  );

const tree = (name: string, count: number): Record<string, string> =>
  Object.fromEntries(
    Array.from({ length: count }, (_, i) => [
      `${name}/d${i % 40}/f${i}.txt`,
      lines(20, (k) => `line ${k} of ${i}${(i + k) % 97 ? '' : ' TODO'}`),
    ]),
  );

export const logs: Record<string, string> = { 'big.log': accessLog(100_000), 'small.log': accessLog(50) };

/** Each workload runs in a fresh sandbox whose working directory holds the files that its script names. */
export function filesFor({ script, core }: Workload): Record<string, string> {
  if (core) return logs;
  const sets: Record<string, () => Record<string, string>> = {
    '.log': () => logs,
    'prose.txt': () => ({ 'prose.txt': prose(100_000) }),
    'big.json': () => ({ 'big.json': records(50_000) }),
    'small.json': () => ({ 'small.json': records(20) }),
    forest: () => tree('forest', 2000),
    jungle: () => tree('jungle', 10_000),
    shrub: () => tree('shrub', 20),
  };
  return Object.assign({}, ...Object.entries(sets).map(([name, make]) => (script.includes(name) ? make() : {})));
}

const CORE = [
  ['call', 'echo', 'echo hello'],
  ['call', 'cat', 'cat small.log'],
  ['call', 'small-pipe', "grep 404 small.log | cut -d' ' -f1 | sort | uniq | head -3"],
  ['script', 'loop', 's=0; for ((i=0;i<20000;i++)); do s=$((s+i)); done; echo $s'],
  ['script', 'function', 'f(){ local a=$1; r=${a//1/x}; }; for i in {1..5000}; do f $i; done; echo $r'],
  ['script', 'read', 'head -n 5000 big.log | { n=0; while read -r a b; do n=$((n+1)); done; echo $n; }'],
  ['process', 'substitution', 'for i in {1..500}; do x=$(echo $i); done; echo $x'],
  ['process', 'spawn', 'for i in {1..300}; do x=$(echo a$i | sed s/a/b/); done; echo $x'],
  ['data', 'grep', "grep -c 'p/1[0-9]* HTTP' big.log"],
  ['data', 'sed', "sed 's/GET/POST/' big.log | wc -c"],
  ['data', 'awk', "awk '{s[$9]+=$10} END{print s[200]}' big.log"],
  ['data', 'sort', "cut -d' ' -f1 big.log | sort | uniq | wc -l"],
  ['data', 'wc', 'cat big.log | wc -l'],
  ['data', 'sha256', 'sha256sum big.log'],
];

const WIDER = [
  ['call', 'ls', 'ls shrub/d1'],
  ['call', 'write', 'mkdir -p out; echo hi > out/f; cat out/f; rm -r out'],
  ['call', 'small-awk', "awk '$9 == 404 { n++ } END { print n }' small.log"],
  ['call', 'small-jq', "jq -r '.[3].group' small.json"],
  ['call', 'small-find', "find shrub -name '*1.txt' | sort"],
  ['call', 'small-gzip', 'gzip -c small.log | gzip -d | wc -c'],
  [
    'script',
    'test',
    'i=0; n=0; while [ $i -lt 5000 ]; do if [ $((i % 3)) -eq 0 ]; then n=$((n+1)); fi; i=$((i+1)); done; echo $n',
  ],
  [
    'script',
    'arrays',
    'declare -A m; for i in {1..3000}; do a+=("v$i"); m[k$((i%50))]=$i; done; echo ${#a[@]} ${#m[@]} ${a[2999]}',
  ],
  [
    'script',
    'patterns',
    'n=0; for i in {1..2000}; do f=dir/file$i.txt; b=${f##*/}; case $b in *5.txt) n=$((n+1));; esac; [[ $b =~ ^file1[0-9]+ ]] && n=$((n+1)); done; echo $n',
  ],
  [
    'script',
    'substring',
    's=$(seq -s, 600); n=0; for ((i=0;i<${#s};i++)); do [[ ${s:i:1} == , ]] && ((n++)); done; echo $n',
  ],
  ['script', 'appends', ': > out; for i in {1..3000}; do echo "line $i" >> out; done; wc -l < out'],
  ['process', 'commands', 'for i in {1..200}; do basename /a/b$i; done | tail -n 1'],
  ['process', 'xargs', 'seq 200 | xargs -n1 echo | wc -l'],
  ['tree', 'grep-r', 'grep -r TODO forest | wc -l'],
  ['tree', 'rg', 'rg -j1 TODO jungle | wc -l'],
  ['tree', 'find', "find forest -type f -name '*7.txt' | wc -l"],
  ['tree', 'cp-r', 'cp -r forest copy; ls copy | wc -l; rm -r copy'],
  ['tree', 'tar', 'tar -cf t.tar forest; tar -tf t.tar | grep -c txt'],
  ['large', 'grep-i', "grep -ciE 'get /p/[0-9]+7 http' big.log"],
  ['large', 'grep-utf8', "grep -c 'straße.*日本語' prose.txt"],
  ['large', 'grep-perl', "grep -cP '\\d+7 HTTP' big.log"],
  ['large', 'sed-trim', "sed 's/^[[:space:]]*//; s/[[:space:]]*$//' prose.txt | tail -n 1"],
  ['large', 'sed-groups', "sed -E 's/^([0-9.]+) .* ([0-9]+)$/\\2 \\1/' big.log | tail -n 1"],
  ['large', 'sed-utf8', "sed 's/é/e/g' prose.txt | wc -c"],
  ['large', 'awk-words', 'awk \'{ for (i = 1; i <= NF; i++) n[$i]++ } END { print n["café"] }\' prose.txt'],
  ['large', 'awk-gsub', 'awk \'{ gsub(/[0-9]+/, "N"); print }\' big.log | tail -n 1'],
  ['large', 'sort-lines', 'sort prose.txt | tail -n 1'],
  ['large', 'sort-keys', 'sort -k10,10n -k1,1 big.log | tail -n 1'],
  ['large', 'wc-words', 'wc -w < prose.txt'],
  ['large', 'tr', 'tr a-z A-Z < big.log | tail -n 1'],
  ['large', 'gzip', 'gzip -c big.log | gzip -d | wc -c'],
  ['large', 'jq', "jq '[.[] | select(.price > 500) | .id] | length' big.json"],
];

export const workloads: readonly Workload[] = [...CORE, ...WIDER].map(([kind, id, script], at) => ({
  kind,
  id,
  script,
  core: at < CORE.length,
}));
