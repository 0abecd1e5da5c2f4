import { type ByteString, textToByteString } from '../fs/bytes.ts';
import { NAME_MAX } from '../fs/locate.ts';
import type { ProgramPackage } from '../platform/types.ts';
import { COMMAND_PREFIX } from '../scheduler/command-protocol.ts';
import * as is from './checks.ts';
import type { Command } from './command-run.ts';
import type { SandboxOptions } from './options.ts';

const fileName: is.Rule = [
  `a file name of up to ${NAME_MAX} bytes, with no slash`,
  (value) => !/^\.{0,2}$|[/\0]/.test(value as string) && textToByteString(value as string).length <= NAME_MAX,
];

/** The programs that a sandbox's options add by name. Each takes the place of any other of that name. */
export class AddedPrograms {
  /** Their files in the system image. */
  readonly files: [path: ByteString, program: ByteString][] = [];
  readonly commands = new Map<ByteString, Command>();

  readonly packages: ProgramPackage[];

  constructor({ commands = {}, programs = {} }: SandboxOptions) {
    this.packages = Object.values(programs);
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
