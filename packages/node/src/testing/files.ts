// `node --test`: each file runs in a process of its own.

import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { S_IFDIR, typeAt } from '../core/io.ts';

const TEST_FILE = /((^|\/)test\/.*|(^|\/)test(-[^/]+)?|[._-]test)\.[cm]?js$/;

function filesIn(folder: string): string[] {
  return readdirSync(folder).flatMap((name: string): string[] => {
    const path = join(folder, name);
    if (typeAt(path) === S_IFDIR) return name === 'node_modules' || name.startsWith('.') ? [] : filesIn(path);
    return TEST_FILE.test(path) ? [path] : [];
  });
}

export function runTestFiles(paths: string[]): void {
  const files = (paths.length > 0 ? paths : ['.']).flatMap((path: string): string[] =>
    typeAt(path) === S_IFDIR ? filesIn(path) : [path],
  );
  const options = process.execArgv.filter((word: string): boolean => word !== '--test');
  for (const file of files) {
    if (spawnSync(process.execPath, [...options, file], { stdio: 'inherit' }).status !== 0) process.exitCode = 1;
  }
}
