import { readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Metafile } from 'esbuild';

export interface Library {
  readonly name: string;
  readonly version: string;
  readonly license: string;
}

function noticeOf(path: string): string {
  const folder = resolve(import.meta.dirname, '..', path);
  const { name, version, license } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
  const texts = readdirSync(folder)
    .filter((file: string): boolean => /^(licen[cs]e|notice)/i.test(file))
    .map((file: string): string => readFileSync(join(folder, file), 'utf8'));
  return `==== ${name} ${version} (${license}) ====\n\n${texts.join('\n')}`;
}

/** The licences of the npm packages that went into some bundles. */
export function bundledNotices(bundles: readonly Metafile[]): string {
  const folders = bundles
    .flatMap(({ inputs }: Metafile): string[] => Object.keys(inputs))
    .flatMap((path: string) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []);
  return [...new Set(folders)].sort().map(noticeOf).join('\n');
}

/** The packages that such notices are for. */
export function librariesIn(notices: string): Library[] {
  const headings = [...notices.matchAll(/^==== (\S+) (\S+) \((.*)\) ====$/gm)];
  return [
    ...new Map(headings.map(([heading, name, version, license]) => [heading, { name, version, license }])).values(),
  ];
}
