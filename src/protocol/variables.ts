import type { User } from '../fs/credentials.ts';
import { HOME, ROOT_HOME, ROOT_PATH } from '../fs/image/accounts.ts';

const variablesOf = (user: User, home: string, path: string): Readonly<Record<string, string>> => ({
  HOME: home,
  LANG: 'C.UTF-8',
  LOGNAME: user,
  PATH: path,
  SHELL: '/bin/bash',
  USER: user,
});

/** What each user's programs have, unless options say otherwise. */
export const BASE_VARIABLES: Readonly<Record<User, Readonly<Record<string, string>>>> = {
  user: variablesOf('user', HOME, '/usr/local/bin:/usr/bin:/bin'),
  root: variablesOf('root', ROOT_HOME, ROOT_PATH),
};
