const WORDS =
  `a the of and to is file line build error warning Server Client request took value Zürich señor déjà мост 東京
  configuration (optional) 42 3.14 --verbose /usr/share/doc`.split(/\s+/);
const LEVELS = ['INFO', 'INFO', 'DEBUG', 'WARN', 'ERROR'];

/** Scatters a number, the same way in every build. */
const scatter = (seed: number, range: number): number => (Math.imul(seed + 1, 0x9e3779b1) >>> 9) % range;

function sentence(seed: number): string {
  const word = (_: unknown, at: number): string => WORDS[scatter(seed * seed + at * 97, WORDS.length)];
  return Array.from({ length: 3 + scatter(seed, 11) }, word).join(' ');
}

function event(id: number): Record<string, string | number> {
  return {
    time: new Date(1.7e12 + id * 61_000).toISOString(),
    level: LEVELS[scatter(id, LEVELS.length)],
    host: `node-${scatter(id, 23)}.example.org`,
    id,
    bytes: scatter(id, 90_000),
    path: `/api/v1/items/${scatter(id, 700)}`,
  };
}

/** The files in /samples that a recipe's `training` reads, each with so many records. The log is also standard input. */
export function samples(records: number): Record<string, string> {
  const ids = Array.from({ length: records }, (_, id: number): number => id);
  const lines = (line: (id: number) => string): string => `${ids.map(line).join('\n')}\n`;
  return {
    log: lines((id) => Object.values(event(id)).join(' ')),
    csv: lines((id) => Object.values(event(id)).join(',')),
    words: lines(sentence),
    json: JSON.stringify(ids.map((id) => ({ ...event(id), notes: sentence(id).split(' ').slice(0, 3) }))),
  };
}
