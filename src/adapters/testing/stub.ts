import type { Command, CommandContext, CommandResult } from 'hermitsh';
import * as is from '../../base/checks.ts';
import { guard } from './guards.ts';

export interface StubCall {
  args: string[];
  /** As text. */
  stdin: string;
  env: Record<string, string>;
  cwd: string;
}

export type Stub = ((context: CommandContext) => Promise<Awaited<ReturnType<Command>>>) & {
  /** In the order in which they began. */
  readonly calls: StubCall[];
};

/** A command that records its calls. It answers with a result or an exit code, or by running a function. */
export function stub(answer: CommandResult | number | Command = 0): Stub {
  if (is.object[1](answer)) is.checkOptions('stub', answer as CommandResult, is.commandResult);
  else if (!Number.isInteger(answer))
    is.check("a stub's answer", answer, ['a result, an exit code or a function', is.callback[1]]);
  const calls: StubCall[] = [];
  const command = async (context: CommandContext): ReturnType<Stub> => {
    const { args, env, cwd } = context;
    const call = { args: [...args], stdin: '', env: { ...env }, cwd };
    calls.push(call);
    call.stdin = new TextDecoder('utf-8', { ignoreBOM: true }).decode(await context.peek());
    return typeof answer === 'function' ? guard(context, () => answer(context)) : answer;
  };
  return Object.assign(command, { calls });
}
