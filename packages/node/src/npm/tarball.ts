// Hashing and inflating are left to the sandbox's own programs, which are many times faster than JavaScript here.

import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Parser } from 'tar/parse';
import type { ReadEntry } from 'tar/read-entry';
import { nodeError } from '../core/errors.ts';
import { complain } from './report.ts';

/** The strongest first. */
const ALGORITHMS = ['sha512', 'sha384', 'sha256', 'sha1'];
const FILE_TYPES = ['File', 'OldFile', 'ContiguousFile'];

export interface Member {
  readonly path: string;
  readonly executable: boolean;
  readonly chunks: Buffer[];
}

function filter(program: string, args: string[], input: Buffer): Buffer {
  return execFileSync(`/usr/bin/${program}`, args, {
    input,
    maxBuffer: Number.POSITIVE_INFINITY,
    stdio: 'pipe',
    env: {},
  });
}

export function integrityOf(tarball: Buffer, algorithm: string = 'sha512'): string {
  const [hex] = filter(`${algorithm}sum`, [], tarball).toString().split(' ');
  return `${algorithm}-${Buffer.from(hex, 'hex').toString('base64')}`;
}

export function verify(tarball: Buffer, integrity: string, name: string): void {
  const accepted = integrity.split(/\s+/).map((hash: string): string => hash.split('?')[0]);
  const algorithm = ALGORITHMS.find((each: string): boolean =>
    accepted.some((hash: string): boolean => hash.startsWith(`${each}-`)),
  );
  const actual = integrityOf(tarball, algorithm);
  if (!accepted.includes(actual))
    throw nodeError('EINTEGRITY', `${name}: integrity check failed: wanted ${integrity} but got ${actual}`);
}

/** The regular files, without the top folder. Links and devices are dropped, so no path can lead outside. */
export function membersOf(tarball: Buffer, name: string): Member[] {
  const members: Member[] = [];
  const onReadEntry = (entry: ReadEntry): void => {
    const steps = entry.path.split('/').slice(1);
    const member: Member = { path: steps.join('/'), executable: Boolean((entry.mode ?? 0) & 0o111), chunks: [] };
    if (steps.includes('..'))
      complain('warn', `${name}: skipped ${JSON.stringify(entry.path)}, which leaves the package's folder`);
    else if (FILE_TYPES.includes(entry.type) && member.path) members.push(member);
    entry.on('data', (chunk: Buffer): number => member.chunks.push(chunk));
  };
  try {
    const isGzipped = tarball[0] === 0x1f && tarball[1] === 0x8b;
    new Parser({ strict: true, brotli: false, onReadEntry }).end(isGzipped ? filter('gzip', ['-d'], tarball) : tarball);
  } catch (error) {
    throw nodeError('TAR_BAD_ARCHIVE', `${name}: its tarball cannot be read: ${(error as Error).message}`);
  }
  return members;
}

export function unpack(members: readonly Member[], folder: string): void {
  const made = new Set<string>();
  mkdirSync(folder);
  for (const { path, executable, chunks } of members) {
    const file = join(folder, path);
    if (!made.has(dirname(file))) mkdirSync(dirname(file), { recursive: true });
    made.add(dirname(file));
    writeFileSync(file, chunks.length === 1 ? chunks[0] : Buffer.concat(chunks), { mode: executable ? 0o755 : 0o644 });
  }
}
