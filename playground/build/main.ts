import { parseArgs } from 'node:util';
import { context } from 'esbuild';
import { buildSite, SINGLE_FILE_NAME } from './site.ts';

const SITE = 'playground/dist';

const serve = async (servedir: string, port: number): Promise<unknown> =>
  (await context({})).serve({ servedir, host: '127.0.0.1', port });

// The port is fixed, since a browser keeps the saved files by origin.
const { values } = parseArgs({
  options: {
    serve: { type: 'boolean' },
    port: { type: 'string', default: '8420' },
    'sources-url': { type: 'string' },
    'preview-origin': { type: 'string' },
  },
});

const port = Number(values.port);
const previewOrigin = values['preview-origin'] ?? (values.serve ? port + 1 : undefined);

await buildSite(SITE, { sourcesUrl: values['sources-url'], previewOrigin });
console.log(`Built ${SITE}. ${SITE}/${SINGLE_FILE_NAME} opens from disk.`);
if (values.serve) {
  await serve(SITE, port);
  if (typeof previewOrigin === 'number') await serve('dist/preview', previewOrigin);
  console.log(`The playground is at http://127.0.0.1:${port}/`);
}
