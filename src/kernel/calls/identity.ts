import { EINVAL, ENOMEM, EPERM, type Errno } from '../../base/errno.ts';
import { type Ids, isRoot } from '../../fs/credentials.ts';
import { INIT_PID } from '../kernel.ts';
import type { Process } from '../process/process.ts';

const Id = { pid: 0, parent: 1, user: 2, group: 3 } as const;
/** The order of the ids from `Id.user` on, each for the user and then the group. */
const ROLES = ['real', 'effective', 'saved'] as const;
/** As an id, this leaves the present one. */
export const KEEP_ID = 2 ** 32 - 1;
export const MAX_GROUPS = 65_536;
/** Linux takes more, but these are not counted against `memoryBytes`. */
const MAX_KEPT_GROUPS = 1024;

export const identityCalls = {
  getid({ pid, parent, credentials }: Process, which: number): number | Errno {
    if (which === Id.pid) return pid;
    if (which === Id.parent) return parent?.pid ?? INIT_PID;
    return credentials[which % 2 ? 'group' : 'user'][ROLES[(which - Id.user) >> 1]] ?? EINVAL;
  },

  /** setresuid or setresgid. */
  setids(process: Process, which: number, wanted: Ids): Errno | 0 {
    if (which !== Id.user && which !== Id.group) return EINVAL;
    const { credentials } = process;
    const kind = which === Id.user ? 'user' : 'group';
    const before = credentials[kind];
    const [real, effective, saved] = ROLES.map((role) => (wanted[role] === KEEP_ID ? before[role] : wanted[role]));
    const had = Object.values(before);
    if (!isRoot(credentials) && ![real, effective, saved].every((id) => had.includes(id))) return EPERM;
    process.credentials = { ...credentials, [kind]: { real, effective, saved } };
    return 0;
  },

  getgroups: (process: Process): readonly number[] => process.credentials.groups,

  setgroups(process: Process, groups: readonly number[]): Errno | 0 {
    if (!isRoot(process.credentials)) return EPERM;
    if (groups.includes(KEEP_ID)) return EINVAL;
    if (groups.length > MAX_KEPT_GROUPS) return ENOMEM;
    process.credentials = { ...process.credentials, groups: groups.toSorted((a, b) => a - b) };
    return 0;
  },
};
