import { HOME, type RawPath } from './paths.ts';

interface Example {
  readonly label: string;
  /** It is offered only if the build has this command, or a package of this name. */
  readonly needs: string;
  readonly command: string;
  /** The port of the server that it starts, to be shown in the preview. */
  readonly port?: number;
  /** The file that it writes, to be shown in the viewer. */
  readonly writes?: RawPath;
}

export const EXAMPLES: readonly Example[] = [
  {
    label: 'Pipeline',
    needs: 'sort',
    command: 'cut -d, -f2 ~/data/sightings.csv | sed 1d | sort | uniq -c | sort -rn',
  },
  { label: 'awk', needs: 'gawk', command: 'awk -f ~/chart.awk ~/data/sightings.csv' },
  { label: 'jq', needs: 'jq', command: "jq -c '.[] | select(.free) | {kind, mm}' ~/data/shells.json" },
  { label: 'Script', needs: 'bash', command: 'bash ~/mandelbrot.sh' },
  { label: 'Jobs', needs: 'sleep', command: 'bash ~/tick.sh >>~/ticks.log & jobs' },
  { label: 'nano', needs: 'nano', command: 'nano ~/README.md' },
  {
    label: 'git',
    needs: 'git',
    command: "git -C ~/site init -q && git -C ~/site add . && git -C ~/site commit -m 'Add the site'",
  },
  {
    label: 'SQLite',
    needs: 'sqlite3',
    command: `sqlite3 -box -cmd ".import --csv $HOME/data/sightings.csv s" :memory: 'select beach, sum(count) crabs from s group by 1'`,
  },
  { label: 'Python', needs: 'python3', command: `python3 -c 'import calendar; print(calendar.month(2030, 1))'` },
  {
    label: 'Chart',
    needs: 'python-data',
    command: `python3 -c 'import sys, pandas; pandas.read_csv(sys.stdin).pivot_table("count", "day", "beach").plot.bar(ylabel="crabs").figure.savefig(sys.argv[1])' ~/chart.png <~/data/sightings.csv`,
    writes: `${HOME}/chart.png`,
  },
  { label: 'Node', needs: 'node', command: `node -p 'require(process.env.HOME + "/data/shells.json").slice(0, 3)'` },
  { label: 'Web server', needs: 'mini_httpd', command: 'mini_httpd -D -p 8000 -d ~/site &', port: 8000 },
];
