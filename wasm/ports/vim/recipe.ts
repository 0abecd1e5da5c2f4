import type { Recipe } from '../../driver/recipe.ts';
import ncurses from '../ncurses/recipe.ts';
import xxd from '../xxd/recipe.ts';

const DISABLED = 'acl canberra gpm gui libsodium netbeans nls selinux smack sysmouse xattr xsmp';
/** `configure` finds these by running a program. */
const ANSWERS = `getcwd_broken=no memmove_handles_overlap=yes stat_ignores_slash=no terminfo=yes tgetent=zero
  timer_create=no timer_create_with_lrt=no toupper_broken=no uname_output=Linux`;

export default {
  name: 'vim',
  source: xxd.source,
  optional: true,
  libraries: [ncurses],
  configure: [
    '--with-features=huge',
    '--with-tlib=tinfo',
    '--without-x',
    '--without-local-dir',
    '--with-compiledby=hermitsh',
    ...DISABLED.split(' ').map((name: string): string => `--disable-${name}`),
    ...ANSWERS.split(/\s+/).map((answer: string): string => `vim_cv_${answer}`),
  ],
  cflags: ['-Os'],
  build: ['make -C src vim'],
} satisfies Recipe;
