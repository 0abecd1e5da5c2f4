import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import type { ProgramPackage } from 'hermitsh';
import { SOURCE_ARCHIVE, writeSourceArchive } from '../../scripts/source-archive.ts';
import { check } from '../../src/base/checks.ts';
import { originRule } from '../../src/preview/origin/wildcard.ts';
import type { Source } from '../../wasm/driver/recipe.ts';
import { allSources } from '../../wasm/driver/recipes.ts';
import type { CatalogueEntry, PackedFile } from '../page/catalogue.ts';
import { bundle, leanEngine, WHOLE_ENGINE } from './bundle.ts';
import { findPackages, readAsset } from './packages.ts';

const SOURCE = 'playground';
export const SINGLE_FILE_NAME = 'hermitsh.html';

function sampleFiles(): Record<string, string> {
  const home = join(SOURCE, 'home');
  const paths = readdirSync(home, { recursive: true, encoding: 'utf8' }).sort();
  const files = paths.filter((path: string): boolean => statSync(join(home, path)).isFile());
  return Object.fromEntries(files.map((path: string) => [path, readFileSync(join(home, path), 'utf8')]));
}

/** The site's files that never change, each named after its contents. */
class Assets {
  readonly files = new Map<string, PackedFile>();

  constructor(readonly site: string) {
    mkdirSync(join(site, 'assets'), { recursive: true });
  }

  /** The suffix .bin means gzipped. Some servers would unpack a .gz on the way. */
  async add(stem: string, suffix: '.js' | '.bin', content: string | Buffer): Promise<PackedFile> {
    const name = `assets/${stem}-${createHash('sha256').update(content).digest('hex').slice(0, 12)}${suffix}`;
    const path = join(this.site, name);
    if (!existsSync(path)) writeFileSync(path, suffix === '.bin' ? await promisify(gzip)(content) : content);
    const file = { name, size: statSync(path).size };
    this.files.set(name, file);
    return file;
  }

  async addPackage(pack: ProgramPackage): Promise<CatalogueEntry> {
    const { manifest, assets } = pack;
    const files: Record<string, PackedFile> = {};
    for (const name of Object.keys(assets)) files[name] = await this.add(manifest.name, '.bin', readAsset(pack, name));
    return { manifest, files };
  }

  removeOthers(): void {
    for (const name of readdirSync(join(this.site, 'assets')))
      if (!this.files.has(`assets/${name}`)) rmSync(join(this.site, 'assets', name));
  }
}

/** The GPL asks whoever serves the programs to offer their source. Gives the link to it, as an attribute's value. */
async function offerSources(site: string, catalogue: readonly CatalogueEntry[], url?: string): Promise<string> {
  rmSync(join(site, SOURCE_ARCHIVE), { force: true });
  if (url !== undefined) {
    if (!/^https?:/.test(url) || !URL.canParse(url))
      throw new Error(`--sources-url must be an http or https URL, not ${url}`);
    return url.replace(/[&"<]/g, (character: string): string => `&#${character.charCodeAt(0)};`);
  }
  const isServed = ({ debian }: Source): boolean =>
    catalogue.some(({ manifest }: CatalogueEntry) => debian in manifest.sources);
  await writeSourceArchive(site, (await allSources()).filter(isServed));
  return SOURCE_ARCHIVE;
}

/** All that a prompt needs of the programs. */
function firstFiles(catalogue: readonly CatalogueEntry[]): [bash: PackedFile, terminfo: PackedFile] {
  const fileAt = (path: string): PackedFile =>
    catalogue.flatMap(({ manifest, files }) => files[manifest.programs[path] ?? manifest.trees[path]] ?? [])[0];
  return [fileAt('/usr/bin/bash'), fileAt('/usr/share/terminfo')];
}

const page = (head: string, sources: string, script: string): string =>
  readFileSync(join(SOURCE, 'index.html'), 'utf8')
    .replace('<!--head-->', () => head)
    .replace('<!--sources-->', () => sources)
    .replace('<!--script-->', () => script);

export interface SiteOptions {
  /** Where the source is kept, in place of beside the site. */
  readonly sourcesUrl?: string;
  /** The wildcard origin that serves dist/preview, or its port on this machine. */
  readonly previewOrigin?: string | number;
}

/** Writes the static site, and the page that holds all of it. */
export async function buildSite(site: string, { sourcesUrl, previewOrigin }: SiteOptions = {}): Promise<void> {
  if (typeof previewOrigin === 'string') check('--preview-origin', previewOrigin, originRule);
  const assets = new Assets(site);
  const catalogue: CatalogueEntry[] = [];
  for (const pack of await findPackages()) catalogue.push(await assets.addPackage(pack));
  const sources = await offerSources(site, catalogue, sourcesUrl);
  const embedded = [...assets.files.keys()].map(
    (name: string): string =>
      `<script type="text/plain" id="${name}">${readFileSync(join(site, name), 'base64')}</script>\n`,
  );
  const previews = await assets.add('previews', '.js', readFileSync('dist/preview-view.js'));
  const slot = await assets.add('worker', '.js', readFileSync('dist/worker.js'));
  const constants = { CATALOGUE: catalogue, SAMPLE_FILES: sampleFiles() };
  const [css, siteScript, inlineScript] = await Promise.all([
    bundle('style.css'),
    bundle(
      'main.ts',
      { ...constants, SINGLE_FILE: false, PREVIEW_ORIGIN: previewOrigin ?? null, WORKER_URL: slot.name },
      leanEngine(previews),
    ),
    bundle('main.ts', { ...constants, SINGLE_FILE: true, PREVIEW_ORIGIN: null, WORKER_URL: null }, WHOLE_ENGINE),
  ]);

  const head = async (files: readonly PackedFile[]): Promise<string> =>
    `<script>${await bundle('early.ts', { FIRST_FILES: files })}</script>\n<style>${css}</style>`;
  const script = await assets.add('page', '.js', siteScript);
  const first = firstFiles(catalogue);
  const index = page(`<script defer src="${script.name}"></script>\n${await head(first)}`, sources, '');
  const worker = await bundle('service-worker.ts', { SITE_FILES: [...assets.files.values()], BASH_FILE: first[0] });
  writeFileSync(join(site, 'index.html'), index);
  // A browser stores the site again only if the worker's text has changed.
  writeFileSync(join(site, 'service-worker.js'), `${worker}// ${createHash('sha256').update(index).digest('hex')}\n`);
  // Inside a script element, `<!--` would change where the HTML parser thinks that it ends.
  const inline = `<script>${inlineScript.replaceAll('<!--', '\\x3c!--')}</script>`;
  writeFileSync(join(site, SINGLE_FILE_NAME), page(await head([]), sources, embedded.join('') + inline));
  assets.removeOthers();
}
