import { type Credentials, type Ids, USERS } from '../../fs/credentials.ts';
import type { Saved } from './saved.ts';

const KNOWN = new Map(Object.values(USERS).map((known) => [JSON.stringify(known), known]));

const idsIn = (saved: Saved): Ids => ({
  real: saved.word('real') >>> 0,
  effective: saved.word('effective') >>> 0,
  saved: saved.word('saved') >>> 0,
});

/** Those of the host's users are told by identity, so they stay the same objects. */
export function credentialsIn(saved: Saved): Credentials {
  const found = {
    user: idsIn(saved.record('user')),
    group: idsIn(saved.record('group')),
    groups: saved.words('groups'),
  };
  return KNOWN.get(JSON.stringify(found)) ?? found;
}
