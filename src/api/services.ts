import type { ByteString } from '../base/bytes.ts';
import { ENOENT } from '../base/errno.ts';
import { messageOf } from '../base/errors.ts';
import { nextTask } from '../base/slices.ts';
import type { Source } from '../fs/inode.ts';
import { LoadFailure } from '../host/asks.ts';
import { lendSlot } from '../host/line.ts';
import type { ScriptReport } from '../kernel/coverage.ts';
import type { Loaded } from '../kernel/sources.ts';
import type { Programs } from '../programs/packages.ts';
import { loadPlainAsset, loadPlainFile, loadSideModule } from '../programs/plain-programs.ts';
import type { HostServices, PlainOutcome } from '../protocol/slot.ts';
import type { Context } from './context.ts';
import type { HostSources } from './host-sources.ts';
import { decide, type OnExec } from './on-exec.ts';
import { commandService } from './run/commands.ts';

/** Answers what a sandbox's slot asks of the host. */
export function hostServices(context: Context, programs: Programs, sources: HostSources): HostServices {
  const reportFor =
    (name: string) =>
    (cause: unknown): never => {
      throw new LoadFailure(`could not load ${name}: ${messageOf(cause)}`, { cause });
    };
  const wanted = (): boolean => context.link.slot !== undefined;
  const loadProgram = (name: string): Promise<WebAssembly.Module> => programs.compile(name).catch(reportFor(name));
  return {
    ...context.network.services,
    catchUp: (): Promise<void> => nextTask(context.link.pool.platform.loop),
    onExec: (request) => decide(context.defaults.onExec as OnExec, request),
    addCoverage: async (scripts: readonly ScriptReport[]): Promise<void> => context.coverage.add(scripts),
    tellCommand: commandService(context, sources.added.commands),
    loadPlain(source: ByteString | Uint8Array): Promise<PlainOutcome> {
      if (typeof source !== 'string') return loadPlainFile(source, context.link.settings.limits.memoryBytes, wanted);
      const asset = sources.added.plain.get(source);
      return asset ? loadPlainAsset(asset, wanted).catch(reportFor(source)) : Promise.resolve(ENOENT);
    },
    loadSide(bytes: Uint8Array): Promise<WebAssembly.Module | string> {
      const name = programs.sideModuleIn(bytes);
      return name ? loadProgram(name) : loadSideModule(bytes, context.link.settings.limits.memoryBytes, wanted);
    },
    lendSlot: (port: MessagePort, name: ByteString): Promise<boolean> => lendSlot(context.link, port, name),
    loadProgram,
    loadSource: (source: Source, isDirectory: boolean): Promise<Loaded> =>
      source.kind === 'host'
        ? sources.load(source)
        : programs.load(source.key, isDirectory).catch(reportFor(source.key)),
  };
}
