import type { Recipe } from '../../driver/recipe.ts';
import ncurses from '../ncurses/recipe.ts';

export default {
  name: 'readline',
  source: { debian: 'readline', version: '8.2' },
  optional: true,
  libraries: [ncurses],
  configure: [
    'bash_cv_termcap_lib=libtinfo',
    'bash_cv_func_sigsetjmp=present',
    'bash_cv_func_strcoll_broken=no',
    'bash_cv_must_reinstall_sighandlers=no',
    'bash_cv_wcwidth_broken=no',
  ],
  build: ['make libreadline.a', 'mkdir -p include/readline; cp *.h include/readline'],
  provides: { headers: ['include'], archives: ['.'] },
} satisfies Recipe;
