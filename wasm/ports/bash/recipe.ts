import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { inBin, type Recipe } from '../../driver/recipe.ts';
import ncurses from '../ncurses/recipe.ts';

export default {
  name: 'bash',
  source: { debian: 'bash', version: '5.2.15' },
  libraries: [ncurses],
  configure: [
    '--without-bash-malloc',
    'bash_cv_termcap_lib=libtinfo',
    'bash_cv_job_control_missing=present',
    'bash_cv_sys_named_pipes=present',
    'bash_cv_dev_fd=standard',
    'bash_cv_dev_stdin=present',
    'bash_cv_func_sigsetjmp=present',
    'bash_cv_getcwd_malloc=yes',
    'bash_cv_getenv_redef=yes',
    'bash_cv_printf_a_format=yes',
    'bash_cv_unusable_rtsigs=no',
    'bash_cv_wcontinued_broken=no',
    'bash_cv_wexitstatus_offset=8',
    'bash_cv_mail_dir=/var/mail',
    // Its test is inverted: "no" keeps the libc's function.
    'bash_cv_func_strtoimax=no',
    // Loadable builtins need a dynamic linker.
    'ac_cv_func_dlopen=no',
  ],
  patches: [
    '0001-run-sessions.patch',
    '0002-hint-at-missing-programs.patch',
    '0003-start-from-an-image.patch',
    '0004-read-by-the-line.patch',
    '0005-search-special-variables-by-halves.patch',
    '0006-spare-repeated-work.patch',
    '0007-take-ascii-by-the-byte.patch',
    '0008-spare-mostly-empty-tables.patch',
    '0009-ask-for-the-machines-name.patch',
    '0010-report-coverage.patch',
  ],
  build: ['make bash'],
  stackBytes: 5 << 20,
  framesShare: 1 / 2,
  looseFunctionPointers: true,
  everyday: true,
  twinned: ['read_builtin', 'execute_function'],
  training: [['bash', '-c', readFileSync(join(import.meta.dirname, 'training.sh'), 'utf8')]],
  // Every sandbox fetches it first.
  compact: true,
  keptSmall: ['read_builtin'],
  programs: inBin('bash', 'bash'),
  links: inBin('sh rbash', 'bash'),
} satisfies Recipe;
