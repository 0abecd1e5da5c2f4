import { byteStringToText } from '../base/bytes.ts';
import { isLong, ownInSteps } from '../base/data.ts';
import { disposedError, invalid, limitMessage, SandboxError } from '../base/errors.ts';
import { inSlices } from '../base/slices.ts';
import { layOver } from '../fs/image/lay-over.ts';
import type { Volume } from '../fs/volume.ts';
import type { Limits } from '../platform/types.ts';
import type { Programs } from '../programs/packages.ts';
import type { Resumed, ResumeRefusal, Resuming } from '../protocol/live.ts';
import type { Carried, HostServices, SandboxSettings } from '../protocol/slot.ts';
import type { ResultOf } from '../worker/calls.ts';
import { KeptFiles, nextKeptKey } from './kept-files.ts';
import { SandboxLink } from './sandbox-link.ts';
import type { SlotHandle } from './slot-handle.ts';
import { nextPlacement } from './stay.ts';

/** A sandbox as it was at one moment. Nothing changes it. */
export interface Moment {
  readonly files: Volume;
  readonly carried: Carried;
  /** The processes. */
  readonly patches: Uint8Array;
  /** The key under which a slot keeps the files too, or zero. */
  readonly keptAs: number;
}

/** What goes with a restore, outside the sandbox's own files. Both steps run while no change can reach a mount. */
export interface RestoreSteps {
  /** If it fails, the sandbox goes on as it was. `files` is the host's copy, if it keeps one. */
  prepare(files: Volume | undefined): Promise<void>;
  /** The sandbox has been restored, and its store has been told. */
  commit(): Promise<void>;
}

/** `taken` is called at the very moment. Another release may come to read a snapshot's. */
export function takeMoment<T>(
  link: SandboxLink,
  purpose: 'checkpoint' | 'snapshot',
  taken: (moment: Moment) => T,
): Promise<T> {
  const { residence, settings } = link;
  // With mounts, a restore changes the files before it opens them. An older workerd cannot tell what is garbage.
  const isKept = purpose === 'checkpoint' && !settings.mounts && typeof FinalizationRegistry === 'function';
  if (isKept) residence.kept ??= new KeptFiles();
  const [kept, keptAs] = isKept ? [residence.kept, nextKeptKey()] : [undefined, 0];
  const start = (resolve: (value: T) => void, reject: (error: SandboxError) => void): void => {
    const answered = ({ files = (residence.files as Volume).forkWithOrphans(), ...rest }: ResultOf<'save'>): void => {
      link.send('carryOn');
      kept?.holdFor(keptAs, files);
      resolve(taken({ ...rest, files, keptAs }));
    };
    link.send('pause');
    link.call('save', [purpose === 'snapshot', keptAs], answered, (loss) => {
      // A sandbox that is being disposed may still keep them, and releases all once it has closed.
      if (loss.code !== 'DISPOSED') kept?.release(keptAs);
      reject(loss);
    });
    kept?.add(keptAs, link.slot as SlotHandle);
  };
  return new Promise((resolve, reject) => link.whenFree(() => start(resolve, reject), reject));
}

function resumeError({ refusal, limit }: ResumeRefusal, limits: Limits): SandboxError {
  const message = `the saved processes cannot be resumed: ${refusal}`;
  return limit ? new SandboxError('LIMIT', `${message}: ${limitMessage(limit, limits[limit])}`) : invalid(message);
}

/** Gives a sandbox its processes: those of `patches`, or of a live fork. They stand still until `carryOn` is sent. */
export async function resumeProcesses(
  link: SandboxLink,
  patches: Uint8Array | undefined,
  how: Resuming,
): Promise<Resumed> {
  const { inWorkers, platform } = link.pool;
  // A message would copy them in one step.
  const own = patches && inWorkers && isLong(patches) ? await inSlices(platform.loop, ownInSteps(patches)) : undefined;
  const outcome = await link.request('resume', [own ?? patches, how, link.reserveJobNumbers()], own && [own.buffer]);
  if ('refusal' in outcome) throw resumeError(outcome, link.settings.limits);
  return outcome;
}

/** Fails the calls under way, and opens the sandbox again as it was at `moment`. Later calls wait for that. */
export function restoreMoment(link: SandboxLink, moment: Moment, steps: RestoreSteps): Promise<void> {
  const work = async (release: ReturnType<SandboxLink['hold']>): Promise<void> => {
    let isReopened = false;
    try {
      await steps.prepare(link.residence.files);
      if (link.disposed) throw disposedError();
      link.startOver(moment);
      isReopened = true;
    } finally {
      release(() => {
        if (isReopened) link.restored?.(moment.patches);
        // Ahead of the calls that were held, so that the listeners hear what those change.
        if (isReopened && link.journalListeners.size > 0) link.keepCopy();
      });
    }
    // The store comes first, as in any other save.
    try {
      await link.saves.store?.save(undefined, moment.patches);
    } finally {
      await steps.commit();
    }
  };
  return new Promise((resolve, reject) =>
    link.whenFree(() => {
      const release = link.hold();
      resolve(link.saves.hold(() => work(release)));
    }, reject),
  );
}

export interface ForkPlan {
  readonly programs: Programs;
  readonly settings: SandboxSettings;
  readonly services: HostServices;
  readonly isLive: boolean;
  /** The host has nothing to change in the files before the processes are resumed. */
  readonly hasItsFiles: boolean;
}

/**
 * An independent sandbox with the same files, in the same slot. `opened` is called at the very moment of the copy. If a live
 * one's processes are not in the result, they have yet to be resumed.
 */
export function forkLink(
  link: SandboxLink,
  { programs, settings, services, isLive, hasItsFiles }: ForkPlan,
  opened: (copy: SandboxLink) => void,
): Promise<Resumed | undefined> {
  const id = nextPlacement();
  const toolset = programs === link.programs ? undefined : programs.toolset;
  const copy = new SandboxLink(link.pool, programs, settings, services, undefined);
  // A store or a mount could hold the reply back, and what the copy said meanwhile would find nobody to hear it.
  const resumesAtOnce = isLive && hasItsFiles && !link.saves.store && !settings.mounts;
  const firstJob = resumesAtOnce ? copy.reserveJobNumbers() : undefined;
  const start = (resolve: (resumed: Resumed | undefined) => void, reject: (error: SandboxError) => void): void => {
    const forked = (outcome: ResultOf<'fork'>): void => {
      if (typeof outcome === 'string') {
        reject(invalid(`the fork needs the command that brings ${byteStringToText(outcome)}, which has other files`));
        return;
      }
      const { residence } = copy;
      if (settings.journaled)
        residence.files = layOver(link.residence.files as Volume, programs.image.inodes) as Volume;
      if (!isLive) residence.files?.dropOrphans();
      residence.join(slot, id, outcome.carried);
      opened(copy);
      resolve(outcome.resumed);
    };
    if (isLive) link.send('pause');
    link.call('fork', [{ id, settings, toolset, isLive, firstJob }], forked, (loss) => {
      slot.post(['close', id]);
      reject(loss);
    });
    const slot = link.slot as SlotHandle;
  };
  return new Promise((resolve, reject) => link.whenFree(() => start(resolve, reject), reject));
}
