import { type ExecResult, type Runtime, type Sandbox, SandboxError } from 'hermitsh';
import * as is from '../base/checks.ts';
import { checked, type InputSchema, inputSchema } from './input-schema.ts';
import { forModel } from './model-text.ts';
import { execRemotely, type Remote } from './remote.ts';
import { execWords, splitWords } from './words.ts';

export type { Remote };

export interface ToolOptions {
  /** How much of each stream the model sees. Your own code always gets all of it. By default 30,000. */
  maxOutputChars?: number;
  /** For calls that do not give their own. By default 60,000. */
  timeoutMs?: number;
}

export interface BashToolOptions extends ToolOptions {
  /** The name of a session to run in, so that the working directory and variables carry over between calls. */
  session?: string;
}

export interface ExecInput {
  name: string;
  cmd: string;
  stdin?: string;
  timeoutMs?: number;
}

export interface BashInput {
  command: string;
  stdin?: string;
  timeoutMs?: number;
}

export interface ExecOutput extends ExecResult {
  /** In milliseconds. */
  duration: number;
}

export interface BashOutput extends ExecResult {
  /** Why the command was cut short, if it was. */
  error?: string;
}

/** A tool of the AI SDK. */
export interface Tool<Input, Output> {
  readonly description: string;
  readonly inputSchema: InputSchema<Input>;
  execute(input: Input, options?: { abortSignal?: AbortSignal }): Promise<Output>;
  toModelOutput(call: { output: Output }): { type: 'json'; value: Record<string, string | number> };
}

const DEFAULT_TIMEOUT_MS = 60_000;
const DEFAULT_OUTPUT_CHARS = 30_000;

const toolRules: is.Rules<ToolOptions> = { maxOutputChars: is.count, timeoutMs: is.duration };
const remoteRules: is.Rules<Remote> = {
  url: ['a URL', (value) => URL.canParse(value as string)],
  token: is.text,
  fetch: is.callback,
};

const stdin = { type: 'string', description: 'Text for standard input.' } as const;
const timeoutMs = { type: 'number', description: 'How long it may run, in milliseconds.' } as const;

function tool<Input, Output extends ExecResult>(
  { maxOutputChars = DEFAULT_OUTPUT_CHARS }: ToolOptions,
  description: string,
  schema: InputSchema<Input>,
  run: (input: Input, signal: AbortSignal | undefined) => Promise<Output>,
): Tool<Input, Output> {
  return {
    description,
    inputSchema: schema,
    execute: async (input, options) => run(checked(schema, input), options?.abortSignal),
    toModelOutput: ({ output }) => ({ type: 'json', value: forModel(output, maxOutputChars) as Record<never, never> }),
  };
}

/** Runs one program in a named sandbox of a Runtime or of a server. */
export function execTool(target: Runtime | Remote, options: ToolOptions = {}): Tool<ExecInput, ExecOutput> {
  if (Object(target).url) is.checkOptions("execTool's server", target as Remote, remoteRules);
  else if (!Object(target).get) is.refuse('execTool needs a Runtime or { url, token }');
  is.checkOptions('execTool', options, toolRules);
  const schema = inputSchema<ExecInput>(
    {
      name: { type: 'string', description: 'The sandbox to run in.' },
      cmd: { type: 'string', description: 'The program and its arguments, with shell quoting.' },
      stdin,
      timeoutMs,
    },
    ['name', 'cmd'],
  );
  const description =
    'Runs one program in a named Linux sandbox. No shell is involved: for pipes, redirections, variables or globs, run bash -c "...".';
  return tool(options, description, schema, async (input, signal) => {
    const started = performance.now();
    const argv = splitWords(input.cmd);
    const limits = { stdin: input.stdin, timeoutMs: input.timeoutMs ?? options.timeoutMs ?? DEFAULT_TIMEOUT_MS };
    const { exitCode, stdout, stderr } = await ('url' in target
      ? execRemotely(target, input.name, { argv, ...limits }, signal)
      : execWords(target.get(input.name), argv, { ...limits, signal }));
    return { exitCode, stdout, stderr, duration: Math.round(performance.now() - started) };
  });
}

/** Runs bash scripts in one sandbox. A timeout or a limit is part of the result, so that the model sees the output so far. */
export function bashTool(sandbox: Sandbox, options: BashToolOptions = {}): Tool<BashInput, BashOutput> {
  is.check('the first argument of bashTool', sandbox, is.having('a Sandbox', 'exec'));
  is.checkOptions('bashTool', options, { ...toolRules, session: is.name });
  const { session } = options;
  const schema = inputSchema<BashInput>({ command: { type: 'string', description: 'The script.' }, stdin, timeoutMs }, [
    'command',
  ]);
  const lasting = session
    ? 'Files, variables and the working directory last'
    : 'Each call is a new shell, but files last';
  const description = `Runs a script in GNU bash, in a Linux sandbox with the GNU tools. ${lasting} between calls.`;
  return tool(options, description, schema, async (input, signal): Promise<BashOutput> => {
    const stops = { timeoutMs: input.timeoutMs ?? options.timeoutMs ?? DEFAULT_TIMEOUT_MS, signal };
    try {
      // Nobody could answer a session's command that waited for input.
      return await (session
        ? (await sandbox.session(session)).exec(input.command, { stdin: input.stdin ?? '', keepShell: true, ...stops })
        : sandbox.exec(input.command, { stdin: input.stdin, ...stops }));
    } catch (error) {
      if (!(error instanceof SandboxError && error.result && ['TIMEOUT', 'LIMIT'].includes(error.code))) throw error;
      return { ...(error.result as ExecResult), error: error.message };
    }
  });
}
