import { isUtf8 } from 'node:buffer';
import { posix } from 'node:path';
import type { SandboxFiles } from 'hermitsh';
import { inputSchema } from '../../adapters/input-schema.ts';
import { DEFAULT_OUTPUT_CHARS, lengthInJson, shorten, withoutBinary } from '../../adapters/model-text.ts';
import * as is from '../../base/checks.ts';
import { type McpTool, mcpTool, textResult } from './tool.ts';

type Resolve = (path: string) => Promise<string>;

const MAX_FILE_BYTES = 64 * 1024 * 1024;
/** 5 MiB in base64, which is the most that some models take. */
const MAX_PICTURE_BYTES = 3.75 * 1024 * 1024;
/** The kinds that models take, by a file's first bytes as Latin-1. */
const PICTURES: readonly (readonly [mimeType: string, start: RegExp])[] = [
  ['image/png', /^\x89PNG\r\n/],
  ['image/jpeg', /^\xff\xd8\xff/],
  ['image/gif', /^GIF8[79]a/],
  ['image/webp', /^RIFF.{4}WEBP/s],
];

const path = { type: 'string', description: "A relative path starts at bash's working directory." } as const;

/** A pipe would keep the call waiting for ever. */
function checkRegular(file: string, stats: { isFile(): boolean }): void {
  if (!stats.isFile()) is.refuse(`${file} is not a regular file`);
}

async function contentsOf(fs: SandboxFiles, file: string): Promise<Buffer> {
  const stats = await fs.stat(file);
  checkRegular(file, stats);
  if (stats.size > MAX_FILE_BYTES) is.refuse(`${file} has ${stats.size} bytes, which is too many; use bash`);
  const { buffer, byteOffset, length } = await fs.readFile(file);
  return Buffer.from(buffer, byteOffset, length);
}

/** As many whole lines as the model may see, and how to go on. */
function page(text: string, offset: number, limit: number): string {
  const lines = text.split(/(?<=\n)/);
  if (offset > lines.length) is.refuse(`offset is ${offset}, but the file has ${lines.length} lines`);
  let end = offset;
  let room = DEFAULT_OUTPUT_CHARS - lengthInJson(lines[offset - 1]);
  for (; end < Math.min(lines.length, offset - 1 + limit); end++) {
    room -= lengthInJson(lines[end]);
    if (room < 0) break;
  }
  const shown = shorten(lines.slice(offset - 1, end).join(''), DEFAULT_OUTPUT_CHARS, 'use cut to see them');
  return end < lines.length
    ? `${shown}[... lines ${offset} to ${end} of ${lines.length}; go on at offset ${end + 1} ...]`
    : shown;
}

function readFile(fs: SandboxFiles, resolve: Resolve): McpTool {
  const description = 'Reads a text file, or shows a picture in PNG, JPEG, GIF or WebP.';
  const schema = inputSchema<{ path: string; offset?: number; limit?: number }>(
    {
      path,
      offset: { type: 'number', description: 'The first line to read, counted from 1.' },
      limit: { type: 'number', description: 'How many lines to read at most.' },
    },
    ['path'],
  );
  return mcpTool({ name: 'read_file', description, annotations: { readOnlyHint: true } }, schema, async (input) => {
    const { offset = 1, limit = Infinity } = input;
    is.check('offset', offset, is.count);
    is.check('limit', limit, is.count);
    const file = await resolve(input.path);
    const bytes = await contentsOf(fs, file);
    const [mimeType] = PICTURES.find(([, start]) => start.test(bytes.toString('latin1', 0, 12))) ?? [];
    if (!mimeType) return textResult(page(withoutBinary(bytes.toString()), offset, limit) || '[The file is empty.]');
    if (bytes.length > MAX_PICTURE_BYTES)
      is.refuse(`${file} has ${bytes.length} bytes, and a picture may have ${MAX_PICTURE_BYTES}`);
    return { content: [{ type: 'image', mimeType, data: bytes.toString('base64') }] };
  });
}

function writeFile(fs: SandboxFiles, resolve: Resolve): McpTool {
  const description = 'Makes or replaces a text file, with the folders that it needs.';
  const schema = inputSchema<{ path: string; content: string }>(
    { path, content: { type: 'string', description: 'All of the text.' } },
    ['path', 'content'],
  );
  const annotations = { idempotentHint: true, openWorldHint: false };
  return mcpTool({ name: 'write_file', description, annotations }, schema, async (input) => {
    const file = await resolve(input.path);
    const old = await fs.stat(file).catch(() => undefined);
    if (old) checkRegular(file, old);
    else await fs.mkdir(posix.dirname(file), { recursive: true });
    await fs.writeFile(file, input.content);
    return textResult(`Wrote ${Buffer.byteLength(input.content)} bytes to ${file}.`);
  });
}

function editFile(fs: SandboxFiles, resolve: Resolve): McpTool {
  const description = 'Replaces an exact piece of a text file, and leaves the rest as it is.';
  const schema = inputSchema<{ path: string; oldText: string; newText: string; replaceAll?: boolean }>(
    {
      path,
      oldText: { type: 'string', description: 'What to replace, with its white space. It must occur just once.' },
      newText: { type: 'string', description: 'What to put in its place.' },
      replaceAll: { type: 'boolean', description: 'Lets oldText occur more than once, and replaces each.' },
    },
    ['path', 'oldText', 'newText'],
  );
  return mcpTool({ name: 'edit_file', description, annotations: { openWorldHint: false } }, schema, async (input) => {
    const { oldText, newText, replaceAll } = input;
    if (oldText === '') is.refuse('oldText is empty; write_file makes a whole file');
    const file = await resolve(input.path);
    const bytes = await contentsOf(fs, file);
    if (!isUtf8(bytes)) is.refuse(`${file} is not UTF-8 text; use bash`);
    const text = bytes.toString();
    const first = text.indexOf(oldText);
    if (first < 0) is.refuse(`oldText is not in ${file}${text.includes('\r\n') ? ', whose lines end in \\r\\n' : ''}`);
    if (!replaceAll && text.includes(oldText, first + 1))
      is.refuse(`oldText is in ${file} more than once; give more of what is around it, or replaceAll`);
    const parts = text.split(oldText);
    await fs.writeFile(file, parts.join(newText));
    return textResult(`Replaced ${parts.length === 2 ? 'it' : `it ${parts.length - 1} times`} in ${file}.`);
  });
}

export const fileTools = (fs: SandboxFiles, resolve: Resolve): McpTool[] =>
  [readFile, writeFile, editFile].map((make) => make(fs, resolve));
