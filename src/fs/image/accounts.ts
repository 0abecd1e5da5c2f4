import { USER_ID } from '../credentials.ts';

export const HOME = '/home/user';
export const ROOT_HOME = '/root';
export const ROOT_PATH = '/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin';

const NO_GROUP = 65534;
const NO_SHELL = '/usr/sbin/nologin';

type Account = readonly [name: string, uid: number, gid: number, home: string, shell?: string];

/** The commoner accounts of a Debian system, under the numbers that it gives them. */
const ACCOUNTS: readonly Account[] = [
  ['root', 0, 0, ROOT_HOME, '/bin/bash'],
  ['daemon', 1, 1, '/usr/sbin'],
  ['bin', 2, 2, '/bin'],
  ['sys', 3, 3, '/dev'],
  ['mail', 8, 8, '/var/mail'],
  ['www-data', 33, 33, '/var/www'],
  ['nobody', 65534, NO_GROUP, '/nonexistent'],
  ['user', USER_ID, USER_ID, HOME, '/bin/bash'],
];

const GROUPS: Readonly<Record<string, number>> = {
  root: 0,
  daemon: 1,
  bin: 2,
  sys: 3,
  adm: 4,
  tty: 5,
  mail: 8,
  sudo: 27,
  'www-data': 33,
  staff: 50,
  users: 100,
  nogroup: NO_GROUP,
  user: USER_ID,
};

export const PASSWD_FILE: string = ACCOUNTS.map(
  ([name, uid, gid, home, shell = NO_SHELL]) => `${name}:x:${uid}:${gid}:${name}:${home}:${shell}\n`,
).join('');

export const GROUP_FILE: string = Object.entries(GROUPS)
  .map(([name, gid]) => `${name}:x:${gid}:\n`)
  .join('');

export const SUDOERS_FILE: string = `Defaults env_reset
Defaults secure_path="${ROOT_PATH}"

root ALL=(ALL:ALL) ALL
%sudo ALL=(ALL:ALL) ALL
user ALL=(ALL:ALL) NOPASSWD: ALL

@includedir /etc/sudoers.d
`;
