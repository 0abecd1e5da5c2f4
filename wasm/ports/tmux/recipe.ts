import type { Recipe } from '../../driver/recipe.ts';
import libevent from '../libevent/recipe.ts';
import ncurses from '../ncurses/recipe.ts';

export default {
  name: 'tmux',
  source: { debian: 'tmux', version: '3.3a' },
  optional: true,
  tools: ['bison'],
  libraries: [libevent, ncurses],
  configure: [
    '--with-TERM=tmux-256color',
    'LIBEVENT_CORE_CFLAGS=-I.',
    'LIBEVENT_CORE_LIBS=-levent_core',
    'LIBTINFO_CFLAGS=-I.',
    'LIBTINFO_LIBS=-ltinfo',
    // The libc has it, but the kernel does not.
    'ac_cv_func_prctl=no',
  ],
  // When it cannot try the libc's, it brings its own.
  cflags: ['-Os', '-Dreallocarray=tmux_reallocarray'],
  build: ['make tmux'],
} satisfies Recipe;
