import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { PortManifest } from '../src/programs/manifest.ts';
import { COMPILER_RUNTIME, FULLER_LICENCES, SOURCE_LICENCES, USUAL_FOR_CRATES } from './licences.ts';
import { type Library, librariesIn } from './notices.ts';

function component({ name, version, license }: Library, purl: string): object {
  return { type: 'library', name, version, purl, ...(license && { licenses: [{ expression: license }] }) };
}

function fromNpm(library: Library): object {
  return component(library, `pkg:npm/${library.name.replace('@', '%40')}@${encodeURIComponent(library.version)}`);
}

function fromDebian([name, version]: [string, string], licences: typeof SOURCE_LICENCES): object {
  const license = (licences[name] ?? (name.startsWith('rust-') ? USUAL_FOR_CRATES : [])).join(' AND ');
  return component({ name, version, license }, `pkg:deb/debian/${name}@${encodeURIComponent(version)}?arch=source`);
}

/** Lists in CycloneDX what the npm package at `root` has built in, which its `dependencies` do not show. */
export function writeSbom(root: string, ports: readonly PortManifest[], bundledNotices: string): void {
  const sources: Record<string, string> = Object.assign({}, ...ports.map(({ sources }: PortManifest) => sources));
  const licences = Object.assign({}, SOURCE_LICENCES, ...ports.map(({ name }: PortManifest) => FULLER_LICENCES[name]));
  const sbom = {
    bomFormat: 'CycloneDX',
    specVersion: '1.6',
    version: 1,
    metadata: { component: fromNpm(JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'))) },
    components: [
      ...librariesIn(bundledNotices).map(fromNpm),
      ...Object.entries(sources)
        .sort()
        .map((source) => fromDebian(source, licences)),
      component(COMPILER_RUNTIME, `pkg:generic/${COMPILER_RUNTIME.name}@${COMPILER_RUNTIME.version}`),
    ],
  };
  writeFileSync(join(root, 'dist/sbom.cdx.json'), `${JSON.stringify(sbom, null, 2)}\n`);
}
