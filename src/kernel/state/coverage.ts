import { placeOf, type ScriptCommand, type ScriptCounts } from '../coverage.ts';
import type { Fields, Saved } from './saved.ts';

/** A shell that is saved knows scripts and their commands by number. The counts stay with the sandbox that ran them. */
export const saveScript = ({ path, text, commands, substitutions }: ScriptCounts): Fields => ({
  path,
  text,
  substitutions,
  commands: commands.map(({ start, type, name, body }) => ({ start, type, name, body })),
});

export function scriptIn(saved: Saved): ScriptCounts {
  const commands = saved.records('commands').map(
    (command): ScriptCommand => ({
      start: command.int('start'),
      type: command.int('type', 0, 15),
      name: command.textIfAny('name'),
      body: command.numberIfAny('body'),
      runs: 0,
      calls: 0,
    }),
  );
  const substitutions = saved.records('substitutions').map((within) => ({
    commandStart: within.int('commandStart'),
    start: within.int('start'),
    end: within.int('end'),
    text: within.text('text'),
  }));
  const indexes = new Map(commands.map((command, index) => [placeOf(command), index]));
  return { path: saved.text('path'), text: saved.text('text'), commands, indexes, substitutions, hasNews: false };
}
