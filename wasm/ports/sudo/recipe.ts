import { inBin, type Recipe } from '../../driver/recipe.ts';
import coreutils from '../coreutils/recipe.ts';

const WITHOUT = 'pam sendmail interfaces lecture noexec';
const DISABLE = 'shared-libutil hardening pie log-server log-client openssl zlib intercept root-mailer';

export default {
  name: 'sudo',
  source: { debian: 'sudo', version: '1.9.13p3' },
  deferred: true,
  answersFrom: coreutils,
  configure: [
    ...WITHOUT.split(' ').map((name: string): string => `--without-${name}`),
    ...DISABLE.split(' ').map((name: string): string => `--disable-${name}`),
    '--enable-static-sudoers',
    '--with-rundir=/run/sudo',
    '--with-vardir=/var/lib/sudo',
    '--with-editor=/usr/bin/nano',
    '--with-env-editor',
    '--with-passprompt=[sudo] password for %p: ',
    // The libc has these, but the kernel does not.
    ...['close_range', 'dlopen', 'fexecve', 'getauxval'].map((name: string): string => `ac_cv_func_${name}=no`),
    'ac_cv_have_working_snprintf=yes',
    'ac_cv_have_working_vsnprintf=yes',
    'sudo_cv_func_fnmatch=yes',
    'sudo_cv_func_unsetenv_void=no',
    'sudo_cv_working_pie=no',
  ],
  cflags: ['-Oz'],
  build: [
    ...['util', 'eventlog', 'iolog', 'protobuf-c'].map((name: string): string => `make -C lib/${name}`),
    'make -C plugins/sudoers sudoers.la',
    'make -C src sudo',
  ],
  looseFunctionPointers: true,
  programs: inBin('sudo', 'src/sudo'),
} satisfies Recipe;
