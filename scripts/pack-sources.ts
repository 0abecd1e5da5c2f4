// Writes the complete source of every package, the optional ones too. Usage: npm run pack:sources [FOLDER]

import { reportFailure } from '../wasm/driver/log.ts';
import { allSources } from '../wasm/driver/recipes.ts';
import { writeSourceArchive } from './source-archive.ts';

await writeSourceArchive(process.argv[2] ?? '.', await allSources()).then(console.log, reportFailure);
