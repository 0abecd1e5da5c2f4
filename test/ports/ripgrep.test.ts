import { Runtime, Sandbox } from 'hermitsh';
import { expect, test } from 'vitest';
import { expectSameAsLinux } from '../support/oracle.ts';

const files = {
  'src/a.js': 'let total = 1 // TODO\nlet Größe = 2\n',
  'src/deep/b.py': 'def f():\n    return 1  # todo\n',
  'built/c.js': 'TODO\n',
  '.hidden': 'TODO\n',
  '.gitignore': 'built/\n',
};

test.each(
  Object.entries({
    'ignores what git does': 'mkdir .git; rg --sort path -in todo; rg --sort path -uul TODO; rg --files -tpy',
    'reads a pipe or a file on its input, and otherwise the folder':
      'echo TODO x | rg TODO; rg -n let <src/a.js; rg -c total </dev/null',
    'patterns and replacements': String.raw`rg -io '\bgrö\w+' src; rg -P '(?<=let )\w+' -r '<$0>' src/a.js; rg -U ':\n.*return' -b src`,
    'context and JSON': `seq 9 >n; rg -C1 '[28]' n; rg --json total src | jq -c 'select(.type == "match")'`,
    'binary files and encodings': String.raw`printf 'a\0a' >z; rg a z; printf '\xff\xfeh\0i\0\n\0' >u; rg hi u; printf '\x82\xa0\n' | rg -E sjis .`,
    'other programs': `gzip <src/a.js >a.gz; rg -z total a.gz; rg --pre rev latot src`,
    'times after 2038, and links': `touch -d 2040-01-01 src/a.js; rg --files --sort modified src; ln -s src l; rg -L --files --sort path -g '*.js'`,
    threads: 'for i in {1..99}; do seq $i >src/$i; done; rg -j4 -c 7 src | sort | cksum',
    'a closed pipe': 'seq 200000 >n; rg . n | head -n1; echo ${PIPESTATUS[0]}',
    failures: `rg nothing; echo $?; rg '(' 2>&1; echo $?; rg -j1 x missing 2>&1; echo $?`,
  }),
)('%s', (_, script) => expectSameAsLinux({ script, files }));

test('at a terminal it shows headings, numbers and colours', async () => {
  await using sandbox = await Sandbox.create({ files });
  let shown = '';
  const shell = await sandbox.startShell({ onOutput: (text) => (shown += text) });
  shell.write('rg total; exit\r');
  await shell.closed;
  expect(shown).toContain('\x1b[35msrc/a.js\x1b[0m\r\n\x1b[0m\x1b[32m1\x1b[0m:let ');
});

test('rg starts no thread for a second processor', async () => {
  await using runtime = new Runtime({ slots: 2 });
  const sandbox = await runtime.create({ files, limits: { processes: 1 } });
  const { stdout, stderr } = await sandbox.exec('exec rg -il todo');
  expect([stdout.split('\n').sort(), stderr]).toEqual([['', 'built/c.js', 'src/a.js', 'src/deep/b.py'], '']);
});
