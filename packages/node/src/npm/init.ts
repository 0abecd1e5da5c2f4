import { existsSync, writeFileSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { unsupported } from '../core/errors.ts';
import { type Config, readJson } from './config.ts';
import { exec } from './exec.ts';
import { say } from './report.ts';

/** `foo` means create-foo, `@scope` means @scope/create, and `@scope/foo` means @scope/create-foo. */
function initializerFor(word: string): string {
  const [, scope, name, version] = /^(@[^/@]+)?\/?([^@]*)(.*)$/.exec(word) as string[];
  return `${scope ? `${scope}/` : ''}create${name && `-${name}`}${version}`;
}

export async function init(config: Config, [initializer, ...args]: string[]): Promise<number> {
  if (initializer) return exec(config, [initializerFor(initializer), ...args]);
  if (!config.is('yes') && !config.is('force')) throw unsupported("npm init's questionnaire (use npm init -y)");
  const path = resolve('package.json');
  const json = {
    name: basename(process.cwd())
      .replace(/^node-|[.-]js$/g, '')
      .replaceAll(' ', '-')
      .toLowerCase(),
    version: '1.0.0',
    description: '',
    main: 'index.js',
    scripts: { test: 'echo "Error: no test specified" && exit 1' },
    keywords: [],
    author: '',
    license: 'ISC',
    type: 'commonjs',
    ...(existsSync(path) && readJson(path)),
  };
  const text = `${JSON.stringify(json, null, 2)}\n`;
  writeFileSync(path, text);
  say(`Wrote to ${path}:\n\n${text}\n`);
  return 0;
}
