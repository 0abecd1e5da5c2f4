import { ABSENT, BUILTINS, PREFIXED } from './builtin-names.ts';
import { lacks, unsupported } from './errors.ts';
import { LACKING } from './lacking.ts';

const loaded = new Map<string, Loose>();

export function isBuiltin(specifier: string): boolean {
  if (!specifier.startsWith('node:')) return BUILTINS.includes(specifier);
  const name = specifier.slice('node:'.length);
  return BUILTINS.includes(name) || PREFIXED.includes(name);
}

export function loadBuiltin(name: string): Loose {
  if (loaded.has(name)) return loaded.get(name);
  if (ABSENT.includes(name) || (PREFIXED.includes(name) && name !== 'test'))
    throw unsupported(`The module node:${name}`);
  const exported = native.require(`modules/${name}`).default;
  for (const member of LACKING[name]?.split(' ') ?? []) {
    if (member) exported[member.trim()] = lacks(`${name}.${member.trim()}`);
  }
  loaded.set(name, exported);
  return exported;
}
