import { inBin, MAKE_GENERATED, type Recipe } from '../../driver/recipe.ts';
import coreutils from '../coreutils/recipe.ts';

export default {
  name: 'sed',
  source: { debian: 'sed', version: '4.9' },
  answersFrom: coreutils,
  configure: ['--with-packager=Debian', '--disable-acl', '--without-selinux'],
  patches: ['0001-count-lines-in-64-bits.patch'],
  build: [MAKE_GENERATED, 'make sed/sed'],
  training: [
    ['sed', 's/INFO/note/'],
    ['sed', 's/e/3/g; s/  */ /g; s/^[[:space:]]*//', 'words'],
    ['sed', '-E', 's/^([^ ]+) ([A-Z]+) .*\\/([0-9]+)$/\\3: \\2 at \\1/'],
    ['sed', '-e', '/DEBUG/d', '-e', 's/[0-9][0-9]*/<&>/g'],
    ['sed', '-n', '2,40p; /error\\|warning/p; $=', 'words'],
    ['sed', 's/\\(.*\\),\\(.*\\)/\\2,\\1/', 'csv'],
  ],
  programs: inBin('sed', 'sed/sed'),
} satisfies Recipe;
