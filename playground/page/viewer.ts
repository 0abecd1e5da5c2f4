import type { Sandbox } from 'hermitsh';
import { byId, coalesce, formatBytes, make, messageOf } from './dom.ts';
import { display, type RawPath, toBytes } from './paths.ts';

const MAX_READ_BYTES = 16e6;
const MAX_TEXT_BYTES = 200e3;
const MAX_DUMP_BYTES = 2048;
const DUMP_WIDTH = 8;
const REFRESH_PAUSE_MS = 150;
const IMAGE_TYPES = new Map(
  Object.entries({ png: 'png', jpg: 'jpeg', jpeg: 'jpeg', gif: 'gif', webp: 'webp', avif: 'avif', svg: 'svg+xml' }),
);
const UTF16_MARKS = new Map(Object.entries({ '255,254': 'utf-16le', '254,255': 'utf-16be' }));

interface View {
  readonly facts: string;
  readonly content: Node[];
}

const remark = (text: string, facts: string = ''): View => ({
  facts,
  content: [make('p', { className: 'empty' }, text)],
});

function numbered(text: string): Node[] {
  const numbers = text
    .replace(/\n$/, '')
    .split('\n')
    .map((_, index) => index + 1);
  return [make('pre', { className: 'numbers', ariaHidden: 'true' }, numbers.join('\n')), make('pre', {}, text)];
}

function hexDump(bytes: Uint8Array): Node[] {
  const hex = (value: number, digits: number): string => value.toString(16).padStart(digits, '0');
  const lines = Array.from({ length: Math.ceil(bytes.length / DUMP_WIDTH) }, (_, line) => {
    const row = [...bytes.subarray(line * DUMP_WIDTH, (line + 1) * DUMP_WIDTH)];
    const values = row.map((byte) => hex(byte, 2)).join(' ');
    const letters = String.fromCharCode(...row).replace(/[^ -~]/g, '.');
    return `${hex(line * DUMP_WIDTH, 4)}  ${values.padEnd(DUMP_WIDTH * 3)} ${letters}`;
  });
  return [make('pre', {}, lines.join('\n'))];
}

/** A data URL has no origin, so an SVG's scripts could not reach the page even if it were opened on its own. */
function picture(bytes: Uint8Array, type: string, alt: string): Promise<Node> {
  const reader = new FileReader();
  reader.readAsDataURL(new Blob([bytes as BlobPart], { type: `image/${type}` }));
  return new Promise((resolve) => {
    reader.onload = (): void => resolve(make('img', { src: reader.result as string, alt }));
  });
}

/** Shows one file, and follows it as it changes. */
export class Viewer {
  #path: RawPath;
  /** The file and the state of it that is in sight. */
  #shown = { path: '', version: '' };

  constructor(
    readonly sandbox: Sandbox,
    path: RawPath,
  ) {
    this.#path = path;
  }

  get path(): RawPath {
    return this.#path;
  }

  open(path: RawPath): void {
    this.#path = path;
    this.refresh();
  }

  readonly refresh = coalesce(REFRESH_PAUSE_MS, async () => {
    const path = this.#path;
    const sameFile = path === this.#shown.path;
    const view = await this.#read(path).catch((error) => {
      this.#shown = { path, version: '' };
      return remark(error.code === 'ENOENT' ? 'This file does not exist.' : messageOf(error));
    });
    if (!view) return;
    const body = byId('viewer-body');
    const { scrollTop, scrollHeight, clientHeight } = body;
    const followsEnd = scrollTop + clientHeight >= scrollHeight - 2;
    byId('viewer-path').textContent = display(path);
    byId('viewer-facts').textContent = view.facts;
    body.replaceChildren(...view.content);
    if (!sameFile) body.scrollTo(0, 0);
    else body.scrollTop = followsEnd ? body.scrollHeight : scrollTop;
  });

  /** Gives nothing if the file is as it was. */
  async #read(path: RawPath): Promise<View | undefined> {
    const { fs } = this.sandbox;
    const stats = await fs.stat(toBytes(path));
    const version = [stats.ino, stats.size, stats.ctimeMs].join();
    if (path === this.#shown.path && version === this.#shown.version) return undefined;
    this.#shown = { path, version };
    if (stats.isDirectory()) return remark(`This leads to the folder ${await fs.realpath(toBytes(path))}.`);
    if (!stats.isFile()) return remark('This is a pipe, a socket or a device, so it has nothing to show.');
    if (stats.size > MAX_READ_BYTES) return remark('Too large to show. You can download it.', formatBytes(stats.size));

    const bytes = await fs.readFile(toBytes(path));
    const size = formatBytes(bytes.length);
    if (bytes.length === 0) return remark('This file is empty.', size);
    const imageType = IMAGE_TYPES.get(path.slice(path.lastIndexOf('.') + 1).toLowerCase());
    if (imageType) return { facts: size, content: [await picture(bytes, imageType, display(path))] };
    const encoding = UTF16_MARKS.get(bytes.subarray(0, 2).join());
    const isBinary = !encoding && bytes.subarray(0, MAX_DUMP_BYTES).includes(0);
    const start = bytes.subarray(0, isBinary ? MAX_DUMP_BYTES : MAX_TEXT_BYTES);
    return {
      facts: start.length < bytes.length ? `first ${formatBytes(start.length)} of ${size}` : size,
      content: isBinary ? hexDump(start) : numbered(new TextDecoder(encoding).decode(start)),
    };
  }
}
