import type { Kernel } from '../kernel.ts';

/** No member has a parent that could continue it. The host counts as one, for the processes that it started. */
export function isOrphanedGroup(kernel: Kernel, pgid: number): boolean {
  return !kernel.group(pgid).some((member) => {
    const { parent } = member;
    if (member.exited) return false;
    if (!parent) return member.job?.leader === member && !member.posixSession.terminal;
    return parent.pgid !== pgid && parent.posixSession === member.posixSession;
  });
}
