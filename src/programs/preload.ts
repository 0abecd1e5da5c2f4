import * as is from '../base/checks.ts';
import { messageOf, SandboxError } from '../base/errors.ts';
import type { Platform, ProgramPackage } from '../platform/types.ts';
import type { PortManifest } from './manifest.ts';
import { inStandardOrder, isPackage, Programs } from './packages.ts';

export interface PreloadProgress {
  /** How many files are ready, and how many there are. */
  readonly loaded: number;
  readonly total: number;
}

export interface PreloadOptions {
  /** The program packages that sandboxes will be given, besides the built-in ones. */
  programs?: Readonly<Record<string, ProgramPackage>>;
  /** Called at the start, and after each file. */
  onProgress?(progress: PreloadProgress): void;
}

const preloadRules: is.Rules<PreloadOptions> = {
  programs: [
    'an object of program packages',
    (all) => is.object[1](all) && Object.values(all as object).every(isPackage),
  ],
  onProgress: is.callback,
};

/** A file, by the name that `Programs` has for it, and whether it is a program. */
type Need = readonly [name: string, isProgram: boolean];

/** The package's programs at `paths`, and all the rest, since nothing says which of that a program reads. */
function needsOf({ name, programs, sideModules = {}, files, trees }: PortManifest, paths: readonly string[]): Need[] {
  const data = [...Object.values(files).map(({ asset }) => asset), ...Object.values(trees)];
  return [
    ...paths.flatMap((path): Need[] => (path in programs ? [[`${name}/${programs[path]}`, true]] : [])),
    ...Object.values(sideModules).map((asset): Need => [`${name}/${asset}`, true]),
    ...data.map((asset): Need => [`${name}/${asset}`, false]),
  ];
}

/** Later packages replace the files of earlier ones. */
function needsAt(manifests: readonly PortManifest[], path: string): Need[] | undefined {
  const owner = manifests.findLast(({ programs, links, files, trees }) =>
    [programs, links, files, trees].some((paths) => path in paths),
  );
  const target = owner?.links[path];
  if (target !== undefined) return needsAt(manifests, new URL(target, `file://${path}`).pathname);
  const bases = manifests.filter(({ name }) => name === owner?.extends);
  return owner && [...needsOf(owner, [path]), ...bases.flatMap((base) => needsOf(base, []))];
}

/** Fetches and compiles what `commands` need, or all that the packages hold. */
export async function preload(
  platform: Platform,
  commands: readonly string[] | undefined,
  options: PreloadOptions,
): Promise<void> {
  if (commands !== undefined) is.check('the commands of preload', commands, is.texts);
  is.checkOptions('preload', options, preloadRules);
  const packages = [...platform.packages, ...Object.values(options.programs ?? {})];
  const programs = Programs.of(platform, packages);
  const manifests = inStandardOrder(platform, packages).map(({ manifest }) => manifest);
  const whole = (manifest: PortManifest): Need[] => needsOf(manifest, Object.keys(manifest.programs));
  const needsOfCommand = (command: string): Need[] => {
    const namesake = manifests.find(({ name }) => name === command);
    const paths = command.startsWith('/') ? [command] : [`/usr/bin/${command}`, `/usr/sbin/${command}`];
    const needs = paths.map((path) => needsAt(manifests, path)).find(Boolean);
    if (needs || namesake) return needs ?? whole(namesake as PortManifest);
    const hint = programs.hints.get(command);
    throw new SandboxError('NOT_FOUND', `there is no command ${command}${hint ? `; ${hint}` : ''}`);
  };
  const needs = new Map(commands ? commands.flatMap(needsOfCommand) : manifests.flatMap(whole));
  let loaded = 0;
  const report = (): void => options.onProgress?.({ loaded, total: needs.size });
  const load = async ([name, isProgram]: Need): Promise<void> => {
    await (isProgram ? programs.compile(name) : programs.keep(name)).catch((cause) => {
      throw new SandboxError('NOT_FOUND', `cannot load ${name}: ${messageOf(cause)}`, { cause });
    });
    loaded++;
    report();
  };
  report();
  await Promise.all([...needs].map(load));
}
