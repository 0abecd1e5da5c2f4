import { HermitRun } from './run-element.ts';
import { type Library, useLibrary } from './sandboxes.ts';
import { HermitShell } from './shell-element.ts';

/** Does nothing where a page is rendered on a server. */
export function defineElements(library: () => Promise<Library>): void {
  if (!globalThis.customElements || customElements.get('hermit-run')) return;
  useLibrary(library);
  customElements.define('hermit-run', HermitRun);
  customElements.define('hermit-shell', HermitShell);
}
