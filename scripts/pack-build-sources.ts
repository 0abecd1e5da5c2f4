// Writes what the programs are built with into the npm package, whose licences ask for it. Few read it, so it is compressed.

import { execFileSync } from 'node:child_process';
import { REPEATABLE_TAR } from './source-archive.ts';

const PATHS = `wasm src/abi src/base src/fs src/instrument src/kernel src/programs/manifest.ts packages/node/bundle.ts
  packages/node/src/core/builtin-names.ts scripts/notices.ts`.split(/\s+/);

execFileSync('tar', [...REPEATABLE_TAR, '-cJf', 'dist/build-sources.tar.xz', ...PATHS]);
