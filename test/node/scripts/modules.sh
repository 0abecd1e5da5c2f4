mkdir -p node_modules/{dual/lib,old/lib,@s/p} folder
echo '{ "name": "app", "imports": { "#x/*": "./folder/*.js" }, "exports": "./self.js" }' > package.json
echo '{ "exports": { ".": { "import": "./e.mjs", "require": "./c.js" }, "./f/*": "./lib/*.js" } }' > node_modules/dual/package.json
echo 'export default "esm"' > node_modules/dual/e.mjs
echo '{ "main": "lib" }' > node_modules/old/package.json
for file in self folder/index node_modules/{dual/c,dual/lib/a,old/lib/index,@s/p/index}; do echo "exports.from = '$file'" > $file.js; done
echo '{ "n": 1 }' > data.json
echo 'exports.a = 1; exports.b = require("./b").a' > a.js; echo 'exports.a = require("./a").a' > b.js
echo 'export let count = 0; export const bump = () => count++; export default 5' > live.mjs
echo 'export const detected = true' > plain.js
echo 'throw new Error("failed")' > fails.mjs
echo 'console.log("first")' > first.mjs; echo 'console.log("second"); module.exports = require("./a")' > second.cjs
ln -s folder/index.js link.js
cat > main.cjs <<'JS'
for (const id of ['dual', 'dual/f/a', 'old', '@s/p', './folder', '#x/index', 'app', './data', './a', 'dual/c.js', 'absent', '#y', 'node:absent']) {
  try { console.log(id, require(id)); } catch (e) { console.log(id, e.code); }
}
console.log(require('./link') === require('./folder'), require.resolve('old'), require('./live.mjs').default, module.paths[0]);
import('./live.mjs').then(console.log);
JS
cat > main.mjs <<'JS'
import './first.mjs';
import { b } from './second.cjs';
import dual from 'dual';
import old, { from } from 'old';
import data from './data.json' with { type: 'json' };
import { count, bump } from './live.mjs';
import { detected } from './plain.js';
import { createRequire } from 'node:module';
import { readFileSync } from 'fs';
bump();
console.log(b, dual, old, from, data, count, detected, typeof readFileSync, createRequire(import.meta.url)('dual'));
console.log(import.meta.url, import.meta.dirname, import.meta.resolve('dual'));
for (const id of ['./folder', './a', 'absent', './fails.mjs', './fails.mjs']) await import(id).catch((e) => console.log(id, e.code ?? e.message));
console.log((await import('./live.mjs?again')).count, (await import('data:text/javascript,export default 7')).default);
for (const attributes of [{ type: 'json' }, { type: 'css' }, { other: 'x' }, { type: 1 }]) {
  await import('./first.mjs?new', { with: attributes }).catch((e) => console.log(e.name, e.code, e.message));
}
await import('./typed.mjs').catch((e) => console.log(e.code));
console.log((await import('./data.json', { with: { type: 'json' } },)).default === data);
JS
echo 'export * from "./fails.mjs" with { "type": "json", }' > typed.mjs
node --no-warnings main.cjs; node --no-warnings main.mjs
