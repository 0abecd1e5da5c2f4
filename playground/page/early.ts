/** Runs at the top of the page, while the page's script is still on its way. */
import type { EarlyResponses, PackedFile } from './catalogue.ts';
import { restoreTheme } from './theme.ts';

/** Set by the build: the files to fetch for a prompt. */
declare const FIRST_FILES: readonly PackedFile[];

const responses: EarlyResponses = new Map(FIRST_FILES.map(({ name }) => [name, fetch(name)]));
// Whoever takes one hears of its failure.
for (const response of responses.values()) response.catch(() => {});
Object.assign(globalThis, { earlyResponses: responses });
restoreTheme();
