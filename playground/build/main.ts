import { parseArgs } from 'node:util';
import { serveOnLoopback } from './serve.ts';
import { buildSite, SINGLE_FILE_NAME } from './site.ts';

const SITE = 'playground/dist';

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
  await serveOnLoopback(SITE, port);
  if (typeof previewOrigin === 'number') await serveOnLoopback('dist/preview', previewOrigin);
  console.log(`The playground is at http://127.0.0.1:${port}/`);
  console.log(`In a private window, previews have a real address only at http://playground.localhost:${port}/`);
}
