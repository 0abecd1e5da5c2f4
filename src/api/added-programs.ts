import { type ByteString, textToByteString } from '../base/bytes.ts';
import * as is from '../base/checks.ts';
import { normalPath } from '../base/paths.ts';
import { type Installation, isInSystemBin } from '../fs/image/system-image.ts';
import { NAME_MAX } from '../fs/locate.ts';
import type { Asset, ProgramPackage } from '../platform/types.ts';
import { isPackage } from '../programs/packages.ts';
import { COMMAND_PREFIX } from '../protocol/commands.ts';
import { PLAIN_PREFIX } from '../protocol/slot.ts';
import { BASH } from './context.ts';
import type { SandboxOptions } from './options.ts';
import type { Command } from './run/command-run.ts';

const fileName: is.Rule = [
  `a file name of up to ${NAME_MAX} bytes, with no slash`,
  (value) => !/^\.{0,2}$|[/\0]/.test(value as string) && textToByteString(value as string).length <= NAME_MAX,
];

/** A program's file has room for no longer a name. */
const MAX_PATH_BYTES = 400;

const commandPath: is.Rule = [
  `the path of a file, of up to ${MAX_PATH_BYTES} bytes`,
  (value) => !/\/\.{0,2}$|\0/.test(value as string) && textToByteString(value as string).length <= MAX_PATH_BYTES,
];

function nameIn(option: string, given: string): ByteString {
  is.check(`the name ${JSON.stringify(given)} in the option ${option}`, given, fileName);
  return textToByteString(given);
}

/** `exec` itself needs the real bash, so a stand-in only comes earlier in PATH. */
const pathFor = (name: ByteString): ByteString => `${name === 'bash' ? '/usr/local/bin' : '/usr/bin'}/${name}`;

const packageOrAsset: is.Rule = [
  'a program package, or a WASI command as bytes, a module, a URL or a function that gives one of those',
  (value) =>
    isPackage(value) ||
    is.isBytes(value) ||
    value instanceof WebAssembly.Module ||
    value instanceof URL ||
    typeof value === 'function',
];

/** The programs that a sandbox's options add by name. Each takes the place of any other of that name. */
export class AddedPrograms {
  /** Their files in the system image. */
  readonly files: Installation['programs'][number][] = [];
  readonly commands = new Map<ByteString, Command>();
  readonly plain = new Map<ByteString, Asset>();
  readonly packages: ProgramPackage[] = [];

  constructor({ commands = {}, programs = {} }: SandboxOptions) {
    for (const [name, program] of Object.entries(programs)) {
      is.check(`${name} in the option programs`, program, packageOrAsset);
      if (isPackage(program)) this.packages.push(program);
      else {
        const own = nameIn('programs', name);
        this.files.push([pathFor(own), PLAIN_PREFIX + own]);
        this.plain.set(own, program);
      }
    }
    for (const [key, command] of Object.entries(commands)) this.#addCommand(key, command);
  }

  #addCommand(key: string, command: Command | null): void {
    const what = `${key} in the option commands`;
    is.check(what, command, [
      'a function, or null to hide a program',
      (value) => value === null || is.callback[1](value),
    ]);
    const isPath = key.startsWith('/');
    if (isPath) is.check(what, key, commandPath);
    const name = isPath ? normalPath('/', key).replace(/^\/s?bin\//, '/usr$&') : nameIn('commands', key);
    if (name === BASH || (name === 'bash' && !command)) is.refuse(`${what} is refused, since exec needs ${BASH}`);
    if (command) {
      this.files.push([isPath ? name : pathFor(name), COMMAND_PREFIX + name, 'standIn']);
      this.commands.set(name, command);
    } else if (isPath && !isInSystemBin(name)) is.refuse(`${what} is not an installed program, so null cannot hide it`);
    else
      for (const path of isPath ? [name] : [`/usr/bin/${name}`, `/usr/sbin/${name}`])
        this.files.push([path, '', 'standIn']);
  }
}
