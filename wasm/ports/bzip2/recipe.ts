import { fromFolder, inBin, type Recipe } from '../../driver/recipe.ts';

export default {
  name: 'bzip2',
  source: { debian: 'bzip2', version: '1.0.8' },
  build: ['make CC=$CC AR=$AR RANLIB=$RANLIB libbz2.a', '$CC bzip2.c libbz2.a -o bzip2'],
  provides: { headers: ['.'], archives: ['.'] },
  programs: inBin('bzip2 bunzip2 bzcat', 'bzip2'),
  files: fromFolder('.', 'bzdiff bzgrep bzmore'),
  links: { ...inBin('bzcmp', 'bzdiff'), ...inBin('bzegrep bzfgrep', 'bzgrep'), ...inBin('bzless', 'bzmore') },
} satisfies Recipe;
