import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { pathToFileURL } from 'node:url';
import type { ProgramPackage } from 'hermitsh';

const NAMES = ['node', 'perl', 'python', 'python-data', 'sqlite', 'toolbox'];

/** Only hermitsh's own surroundings are searched: the working directory could hold anybody's code. */
function locate(name: string): URL | undefined {
  const { resolve } = createRequire(import.meta.url);
  const inCheckout = new URL(`packages/${name}/dist/index.js`, pathToFileURL(resolve('hermitsh/package.json')));
  if (existsSync(inCheckout)) return inCheckout;
  try {
    return pathToFileURL(resolve(`@hermitsh/${name}`));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'MODULE_NOT_FOUND') return undefined;
    throw error;
  }
}

/** The optional packages that are installed beside hermitsh, or built in its checkout. */
export async function installedPackages(): Promise<Record<string, ProgramPackage>> {
  const programs: Record<string, ProgramPackage> = {};
  for (const name of NAMES) {
    const url = locate(name);
    if (url) programs[name] = (await import(url.href)).default;
  }
  return programs;
}
