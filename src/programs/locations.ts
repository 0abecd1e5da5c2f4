import type * as is from '../base/checks.ts';
import { invalid } from '../base/errors.ts';
import type { Platform, ProgramPackage } from '../platform/types.ts';

export interface LocationOptions {
  /** A copy of the package's dist/programs folder, from which the built-in programs are then loaded. */
  assetsUrl?: string | URL;
  /** A copy of dist/worker.js on the page's origin, for a Content-Security-Policy that forbids `blob:` workers. */
  workerUrl?: string | URL;
}

const url: is.Rule = ['a URL', (value) => typeof value === 'string' || value instanceof URL];
export const locationRules: is.Rules<LocationOptions> = { assetsUrl: url, workerUrl: url };

/** Runtimes that name the same folder share compiled programs. */
const packagesByFolder = new Map<string, readonly ProgramPackage[]>();

function absolute(option: string, given: string | URL): URL {
  try {
    return new URL(given, globalThis.location?.href);
  } catch {
    throw invalid(`the option ${option} of Runtime must be a URL, and absolute outside a browser, not ${given}`);
  }
}

function packagesIn(folder: URL, packages: readonly ProgramPackage[]): readonly ProgramPackage[] {
  folder.pathname = folder.pathname.replace(/\/?$/, '/');
  const key = [folder, ...packages.map(({ manifest }) => manifest.name)].join(' ');
  const moved =
    packagesByFolder.get(key) ??
    packages.map(({ manifest, assets }) => ({
      manifest,
      assets: Object.fromEntries(
        Object.keys(assets).map((asset) => [asset, (): URL => new URL(`${manifest.name}/${asset}`, folder)]),
      ),
    }));
  packagesByFolder.set(key, moved);
  return moved;
}

/** The platform, finding its files where the caller keeps them. */
export function relocate(platform: Platform, { assetsUrl, workerUrl }: LocationOptions): Platform {
  if (assetsUrl === undefined && workerUrl === undefined) return platform;
  if (assetsUrl !== undefined && platform.needsImports)
    throw invalid('the option assetsUrl cannot work in an edge function, whose programs must be imported');
  const { packages, startWorker } = platform;
  const script = workerUrl === undefined ? undefined : absolute('workerUrl', workerUrl);
  return {
    ...platform,
    packages: assetsUrl === undefined ? packages : packagesIn(absolute('assetsUrl', assetsUrl), packages),
    startWorker: startWorker && ((receive, lost) => startWorker(receive, lost, script)),
  };
}
