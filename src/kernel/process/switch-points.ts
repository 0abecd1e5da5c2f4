import { seededFraction } from '../random.ts';
import type { Process } from './process.ts';

/**
 * A race needs one process to stall at just the wrong system call, for as long as another takes to get there. Random turns
 * seldom do that. So a seed also picks some *points*, such as "after a stat of `lock`", and whoever passes one is held back.
 * A point is named by what the call does, and not by when it comes, so a long script does not make a race harder to hit.
 */

/** A seed picks one point in two, four or eight, but always one in two of those at a fork. */
const SPARSENESSES = 3;

function hashOf(text: string): number {
  let hash = 0;
  for (let at = 0; at < text.length; at++) hash = (Math.imul(hash, 31) + text.charCodeAt(at)) | 0;
  return hash >>> 0;
}

/** If the seed picks this point, its rank: of the processes that are held back, the highest goes on first. */
export function rankAt({ kernel, pid }: Process, point: string): number | undefined {
  const draw = (what: string): number => seededFraction(kernel.runQueue.seed, hashOf(what));
  const name = draw('tells processes apart') < 1 / 2 ? `${point} ${pid}` : point;
  const sparseness = point === 'fork' || point === 'start' ? 0 : Math.floor(draw('sparseness') * SPARSENESSES);
  if (draw(name) >= 2 ** -(1 + sparseness)) return undefined;
  return draw('has ranks') < 2 / 3 ? draw(`rank of ${name}`) : 0;
}

/** If the seed picks this point, the process is held back once its call has ended. */
export function passPoint(process: Process, point: string): void {
  const rank = process.job && rankAt(process, point);
  if (rank !== undefined) process.continuedCall().holdRank = rank;
}
