import { HOME } from '../fs/image/accounts.ts';

/** What every sandbox has, unless its options say otherwise. */
export const BASE_VARIABLES: Readonly<Record<string, string>> = {
  HOME,
  LANG: 'C.UTF-8',
  LOGNAME: 'user',
  PATH: '/usr/local/bin:/usr/bin:/bin',
  SHELL: '/bin/bash',
  USER: 'user',
};
