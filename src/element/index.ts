import { defineElements } from './define.ts';
import type { HermitRun } from './run-element.ts';
import type { HermitShell } from './shell-element.ts';

export { configure } from './sandboxes.ts';
export type { HermitRun, HermitShell };

declare global {
  interface HTMLElementTagNameMap {
    'hermit-run': HermitRun;
    'hermit-shell': HermitShell;
  }
}

// A bundler copies all that it might be asked for, so the other programs wait to be imported by name.
defineElements(() => import('hermitsh/core'));
