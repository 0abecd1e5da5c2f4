import { fromFolder, inBin, type Recipe } from '../../driver/recipe.ts';

const TERMINALS =
  'ansi,dumb,linux,screen,screen-256color,tmux,tmux-256color,vt100,vt102,vt220,xterm,xterm-256color,xterm-color';

export default {
  name: 'ncurses',
  source: { debian: 'ncurses', version: '6.4' },
  tools: ['ncurses-bin'],
  configure: [
    '--with-build-cc=gcc',
    '--enable-widec',
    '--with-termlib=tinfo',
    '--disable-termcap',
    '--enable-const',
    '--with-default-terminfo-dir=/etc/terminfo',
    '--with-terminfo-dirs=/etc/terminfo:/usr/share/terminfo',
    ...['ada', 'cxx', 'cxx-binding', 'debug', 'dlsym', 'gpm', 'manpages', 'tests'].map(
      (name: string): string => `--without-${name}`,
    ),
    'cf_cv_working_poll=yes',
    'cf_cv_func_nanosleep=yes',
  ],
  cflags: ['-Oz'],
  build: [
    'make -C include',
    'make -C ncurses libs',
    'make -C progs clear tput tset',
    'ln -s curses.h include/ncurses.h',
    // As on Debian, xterm's Backspace sends DEL.
    `sed -i '/^xterm+kbs/,/^$/s/kbs=^H/kbs=^?/' misc/terminfo.src`,
    `mkdir terminfo; tic -x -o terminfo -e ${TERMINALS} misc/terminfo.src`,
  ],
  provides: { headers: ['include'], archives: ['lib'] },
  programs: { ...fromFolder('progs', 'clear tput tset'), ...inBin('reset', 'progs/tset') },
  trees: { '/usr/share/terminfo': 'terminfo' },
} satisfies Recipe;
