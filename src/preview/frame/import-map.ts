import { site } from './host.ts';

type Specifiers = Record<string, string>;

/** Each table is for the modules whose URL starts with its scope. The narrowest scope is first. */
const tables: { scope: string; entries: [specifier: string, url: string][] }[] = [];

/** A bare name, such as `lodash`, is not a URL. */
const asUrl = (specifier: string, base: string): string | undefined =>
  /^\.{0,2}\//.test(specifier) || URL.canParse(specifier) ? new URL(specifier, base).href : undefined;

/** The browser cannot apply the page's import map, since that names URLs which only the relay can reach. */
export function addImportMap(json: string): void {
  const { imports = {}, scopes = {} }: { imports?: Specifiers; scopes?: Record<string, Specifiers> } = JSON.parse(json);
  const add = (scope: string, specifiers: Specifiers): void => {
    const entries = Object.entries(specifiers).map(([name, target]): [string, string] => [
      asUrl(name, site.base) ?? name,
      new URL(target, site.base).href,
    ]);
    tables.push({ scope, entries: entries.sort(([a], [b]) => b.length - a.length) });
  };
  add('', imports);
  for (const [scope, specifiers] of Object.entries(scopes)) add(new URL(scope, site.base).href, specifiers);
  tables.sort((a, b) => b.scope.length - a.scope.length);
}

/** Empty for a bare name that no import map has. */
export function resolveSpecifier(specifier: string, importer: string): string {
  const url = asUrl(specifier, importer);
  const name = url ?? specifier;
  const match = tables
    .flatMap(({ scope, entries }) => (importer.startsWith(scope) ? entries : []))
    .find(([key]) => (key.endsWith('/') ? name.startsWith(key) : name === key));
  return match ? match[1] + name.slice(match[0].length) : (url ?? '');
}
