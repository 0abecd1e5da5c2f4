import { type ByteString, textToByteString } from '../base/bytes.ts';
import * as is from '../base/checks.ts';
import { NAME_MAX } from '../fs/locate.ts';
import type { Asset, ProgramPackage } from '../platform/types.ts';
import { isPackage } from '../programs/packages.ts';
import { COMMAND_PREFIX } from '../protocol/commands.ts';
import { PLAIN_PREFIX } from '../protocol/slot.ts';
import type { SandboxOptions } from './options.ts';
import type { Command } from './run/command-run.ts';

const fileName: is.Rule = [
  `a file name of up to ${NAME_MAX} bytes, with no slash`,
  (value) => !/^\.{0,2}$|[/\0]/.test(value as string) && textToByteString(value as string).length <= NAME_MAX,
];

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
  readonly files: [path: ByteString, program: ByteString][] = [];
  readonly commands = new Map<ByteString, Command>();
  readonly plain = new Map<ByteString, Asset>();
  readonly packages: ProgramPackage[] = [];

  constructor({ commands = {}, programs = {} }: SandboxOptions) {
    for (const [name, program] of Object.entries(programs)) {
      is.check(`${name} in the option programs`, program, packageOrAsset);
      if (isPackage(program)) this.packages.push(program);
      else this.plain.set(this.#install('programs', PLAIN_PREFIX, name), program);
    }
    for (const [name, command] of Object.entries(commands)) {
      is.check(`${name} in the option commands`, command, is.callback);
      this.commands.set(this.#install('commands', COMMAND_PREFIX, name), command);
    }
  }

  #install(option: string, prefix: string, given: string): ByteString {
    is.check(`the name ${JSON.stringify(given)} in the option ${option}`, given, fileName);
    const name = textToByteString(given);
    // `exec` itself needs the real bash, so a stand-in only comes earlier in PATH.
    this.files.push([`${name === 'bash' ? '/usr/local/bin' : '/usr/bin'}/${name}`, prefix + name]);
    return name;
  }
}
