import type { ProgramPackage } from 'hermitsh';
import { type CatalogueEntry, type EarlyResponses, type PackedFile, UNPACKED_TYPE } from './catalogue.ts';
import { byId, coalesce, complain, formatBytes, messageOf, pause } from './dom.ts';

/** Both are set by the build. The single-file page holds each packed file in an element. */
declare const CATALOGUE: readonly CatalogueEntry[];
declare const SINGLE_FILE: boolean;
/** Set by early.ts. */
declare const earlyResponses: EarlyResponses;

const PROGRESS_MS = 200;

const downloads = new Set<{ label: string; received: number; size: number }>();

/** Drawing it for each piece, or for a file that comes at once, would only slow the download. */
const showProgress = coalesce(0, async () => {
  await pause(PROGRESS_MS);
  const all = [...downloads];
  const received = all.reduce((sum, download) => sum + download.received, 0);
  const size = all.reduce((sum, download) => sum + download.size, 0);
  const names = [...new Set(all.map(({ label }) => label))].join(', ');
  const text = size ? `Loading ${names}: ${formatBytes(received)} of ${formatBytes(size)}` : '';
  byId('fetching').textContent = text;
  byId('loading-text').textContent = text || 'Starting bash…';
  byId<HTMLProgressElement>('loading-bar').value = size ? received / size : 1;
});

function request(name: string): Promise<Response> {
  if (SINGLE_FILE) return fetch(`data:;base64,${byId(name).textContent}`);
  const early = earlyResponses.get(name);
  earlyResponses.delete(name);
  return early ?? fetch(name);
}

async function unpack(label: string, { name, size }: PackedFile): Promise<ArrayBuffer | WebAssembly.Module> {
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
    const response = await request(name);
    const { ok, status, headers, body } = response;
    if (!ok || !body) throw new Error(`${name} answered ${status}`);
    if (headers.get('content-type') === UNPACKED_TYPE) return await WebAssembly.compileStreaming(response);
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

/** Whether the build has a package or a command of this name. */
export const isBuilt = (name: string): boolean =>
  name in programs ||
  CATALOGUE.some(({ manifest: { programs, links, files } }) =>
    [programs, links, files].some((paths) => `/usr/bin/${name}` in paths),
  );
