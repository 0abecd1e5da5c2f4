import { parseArgs } from 'node:util';
import { context } from 'esbuild';
import { buildSite, SINGLE_FILE_NAME } from './site.ts';

const SITE = 'playground/dist';

// The port is fixed, since a browser keeps the saved files by origin.
const { values } = parseArgs({
  options: { serve: { type: 'boolean' }, port: { type: 'string', default: '8420' }, 'sources-url': { type: 'string' } },
});

await buildSite(SITE, values['sources-url']);
console.log(`Built ${SITE}. ${SITE}/${SINGLE_FILE_NAME} opens from disk.`);
if (values.serve) {
  const { port } = await (await context({})).serve({ servedir: SITE, host: '127.0.0.1', port: Number(values.port) });
  console.log(`The playground is at http://127.0.0.1:${port}/`);
}
