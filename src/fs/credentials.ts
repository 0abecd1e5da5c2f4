export const ROOT_ID = 0;
/** The uid and gid of `user`. */
export const USER_ID = 1000;

/** The user ids of a process, or its group ids. */
export interface Ids {
  readonly real: number;
  readonly effective: number;
  readonly saved: number;
}

/** Whose rights a process has. It is replaced and never altered, so processes share it. */
export interface Credentials {
  readonly user: Ids;
  readonly group: Ids;
  /** The supplementary groups, in order. */
  readonly groups: readonly number[];
}

function loggedIn(id: number): Credentials {
  const ids = { real: id, effective: id, saved: id };
  return { user: ids, group: ids, groups: [id] };
}

/** Those whom the host can run a program as. */
export const USERS = { user: loggedIn(USER_ID), root: loggedIn(ROOT_ID) } as const;
export type User = keyof typeof USERS;

export const isRoot = ({ user }: Credentials): boolean => user.effective === ROOT_ID;
export const isOrIsRoot = (who: Credentials, uid: number): boolean => who.user.effective === uid || isRoot(who);
export const isInGroup = ({ group, groups }: Credentials, gid: number): boolean =>
  group.effective === gid || groups.includes(gid);
/** Whether a file of that group may get or keep the set-group-ID bit. */
export const speaksFor = (who: Credentials, gid: number): boolean => isRoot(who) || isInGroup(who, gid);

/** With other effective ids, which are saved too, as after an exec. */
export function actingAs(who: Credentials, uid: number, gid: number): Credentials {
  const { user, group, groups } = who;
  if (user.effective === uid && user.saved === uid && group.effective === gid && group.saved === gid) return who;
  return { user: { ...user, effective: uid, saved: uid }, group: { ...group, effective: gid, saved: gid }, groups };
}
