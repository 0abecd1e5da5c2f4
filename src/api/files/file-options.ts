import * as is from '../../base/checks.ts';

const anything: is.Rule = ['anything', () => true];
const only = (...values: unknown[]): is.Rule => [
  values.map((value) => JSON.stringify(value)).join(' or '),
  (value) => values.includes(value),
];

const asText = { encoding: only('utf8', 'utf-8', null) };

/** What each call follows of Node's options. Encodings, modes and flags are checked where they are used. */
const RULES = {
  readFile: { encoding: anything, flag: only('r') },
  writeFile: { encoding: anything, mode: anything, flag: anything },
  mkdir: { recursive: is.flag, mode: anything },
  mkdtemp: asText,
  readdir: { encoding: only('utf8', 'utf-8', 'buffer', null), withFileTypes: is.flag, recursive: is.flag },
  readlink: asText,
  realpath: asText,
  stat: { bigint: only(false) },
  // Nothing here fails in a way that a second try would mend.
  rm: { recursive: is.flag, force: is.flag, maxRetries: anything, retryDelay: anything },
  rmdir: { recursive: only(false) },
  cp: { recursive: is.flag, force: is.flag, errorOnExist: is.flag, verbatimSymlinks: only(true) },
} satisfies Record<string, Record<string, is.Rule>>;

/** As in Node, a string stands for the encoding. */
export function fileOptions<Options extends object>(
  call: keyof typeof RULES,
  given: Options | string | null | undefined,
): Partial<Options> {
  const options = typeof given === 'string' ? { encoding: given } : (given ?? {});
  is.checkOptions<object>(`fs.${call}`, options, RULES[call]);
  return options as Partial<Options>;
}
