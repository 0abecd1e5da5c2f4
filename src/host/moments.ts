import { byteStringToText } from '../base/bytes.ts';
import { disposedError, invalid, limitMessage, SandboxError } from '../base/errors.ts';
import { layOver } from '../fs/image/lay-over.ts';
import type { Volume } from '../fs/volume.ts';
import type { Limits } from '../platform/types.ts';
import type { Programs } from '../programs/packages.ts';
import type { Resumed, ResumeRefusal, Resuming } from '../protocol/live.ts';
import type { Carried, HostServices, SandboxSettings } from '../protocol/slot.ts';
import type { ResultOf } from '../worker/calls.ts';
import { SandboxLink } from './sandbox-link.ts';
import type { SlotHandle } from './slot-handle.ts';
import { nextPlacement } from './stay.ts';

/** A sandbox as it was at one moment. Nothing changes it. */
export interface Moment {
  readonly files: Volume;
  readonly carried: Carried;
  /** The processes. */
  readonly patches: Uint8Array;
}

/** What goes with a restore, outside the sandbox's own files. Both steps run while no change can reach a mount. */
export interface RestoreSteps {
  /** If it fails, the sandbox goes on as it was. `files` is the host's copy, if it keeps one. */
  prepare(files: Volume | undefined): Promise<void>;
  /** The sandbox has been restored, and its store has been told. */
  commit(): Promise<void>;
}

/** `taken` is called at the very moment. With `outlasts`, another release may come to read it. */
export function takeMoment<T>(link: SandboxLink, taken: (moment: Moment) => T, outlasts = false): Promise<T> {
  return new Promise((resolve, reject) => {
    const answered = ({ files, ...rest }: ResultOf<'save'>): void => {
      link.send('carryOn');
      resolve(taken({ ...rest, files: files ?? (link.residence.files as Volume).forkWithOrphans() }));
    };
    link.send('pause');
    link.call('save', [outlasts], answered, reject);
  });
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
  const outcome = await link.request('resume', [patches, how, link.reserveJobNumbers()]);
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
      link.startOver(moment.files, moment.carried);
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
}

/** An independent sandbox with the same files, in the same slot. `opened` is called at the very moment of the copy. */
export function forkLink(
  link: SandboxLink,
  { programs, settings, services, isLive }: ForkPlan,
  opened: (copy: SandboxLink) => void,
): Promise<void> {
  const placement = nextPlacement();
  const toolset = programs === link.programs ? undefined : programs.toolset;
  const start = (resolve: () => void, reject: (error: SandboxError) => void): void => {
    const forked = (carried: ResultOf<'fork'>): void => {
      if (typeof carried === 'string') {
        reject(invalid(`the fork needs the command that brings ${byteStringToText(carried)}, which has other files`));
        return;
      }
      const files = settings.journaled
        ? (layOver(link.residence.files as Volume, programs.image.inodes) as Volume)
        : undefined;
      if (!isLive) files?.dropOrphans();
      const copy = new SandboxLink(link.pool, programs, settings, services, files);
      copy.residence.join(slot, placement, carried);
      opened(copy);
      resolve();
    };
    if (isLive) link.send('pause');
    link.call('fork', [placement, settings, toolset, isLive], forked, (loss) => {
      slot.post(['close', placement]);
      reject(loss);
    });
    const slot = link.slot as SlotHandle;
  };
  return new Promise((resolve, reject) => link.whenFree(() => start(resolve, reject), reject));
}
