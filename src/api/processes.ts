import { byteStringToText } from '../base/bytes.ts';
import type { ProcessRow } from '../protocol/live.ts';

export interface ProcessInfo {
  pid: number;
  /** 1 if the host started it, or its parent has ended. */
  ppid: number;
  /** Empty for a zombie. */
  argv: string[];
  /** Empty if the folder has been removed. */
  cwd: string;
  state: 'running' | 'sleeping' | 'stopped' | 'zombie';
}

export const processInfo = (row: ProcessRow): ProcessInfo => ({
  ...row,
  argv: row.argv.map(byteStringToText),
  cwd: byteStringToText(row.cwd),
});
