import type { ProgramPackage } from 'hermitsh';
import type { CatalogueEntry, PackedFile } from './catalogue.ts';
import { byId, complain, formatBytes, messageOf } from './dom.ts';

/** Both are set by the build. The single-file page holds each packed file in an element. */
declare const CATALOGUE: readonly CatalogueEntry[];
declare const SINGLE_FILE: boolean;

const downloads = new Set<{ label: string; received: number; size: number }>();

function showProgress(): void {
  const all = [...downloads];
  const received = all.reduce((sum, download) => sum + download.received, 0);
  const size = all.reduce((sum, download) => sum + download.size, 0);
  const names = [...new Set(all.map(({ label }) => label))].join(', ');
  const text = size ? `Loading ${names}: ${formatBytes(received)} of ${formatBytes(size)}` : '';
  byId('fetching').textContent = text;
  byId('loading-text').textContent = text || 'Starting bash…';
  byId<HTMLProgressElement>('loading-bar').value = size ? received / size : 1;
}

async function unpack(label: string, { name, size }: PackedFile): Promise<ArrayBuffer> {
  const download = { label, received: 0, size };
  const counter = new TransformStream<Uint8Array<ArrayBuffer>, BufferSource>({
    transform(chunk, controller): void {
      download.received += chunk.length;
      showProgress();
      controller.enqueue(chunk);
    },
  });
  downloads.add(download);
  showProgress();
  try {
    const { ok, status, body } = await fetch(SINGLE_FILE ? `data:;base64,${byId(name).textContent}` : name);
    if (!ok || !body) throw new Error(`${name} answered ${status}`);
    return await new Response(body.pipeThrough(counter).pipeThrough(new DecompressionStream('gzip'))).arrayBuffer();
  } catch (error) {
    // bash can say no more than "Input/output error".
    complain(`${label} could not be loaded. Check the connection, or reload the page. (${messageOf(error)})`);
    throw error;
  } finally {
    downloads.delete(download);
    showProgress();
  }
}

/** Every program of the build, each loaded on first use. */
export const programs: Record<string, ProgramPackage> = Object.fromEntries(
  CATALOGUE.map(({ manifest, files }) => {
    const assets = Object.entries(files).map(([asset, file]) => [asset, () => unpack(manifest.name, file)]);
    return [manifest.name, { manifest, assets: Object.fromEntries(assets) }];
  }),
);

export const packedFiles: readonly PackedFile[] = CATALOGUE.flatMap(({ files }) => Object.values(files));

export const hasCommand = (name: string): boolean =>
  CATALOGUE.some(({ manifest: { programs, links, files } }) =>
    [programs, links, files].some((paths) => `/usr/bin/${name}` in paths),
  );
