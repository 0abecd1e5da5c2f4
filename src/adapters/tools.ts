import { type ExecResult, type Runtime, type Sandbox, SandboxError } from 'hermitsh';
import * as is from '../base/checks.ts';
import { type Introduction, introductionOf } from '../base/introduction.ts';
import { checked, type Field, type InputSchema, inputSchema } from './input-schema.ts';
import { DEFAULT_OUTPUT_CHARS, forModel } from './model-text.ts';
import { execRemotely, type Remote } from './remote.ts';
import { execWords, splitWords } from './words.ts';

export type { Remote };

export interface ToolOptions {
  /** How much of each stream the model sees. Your own code always gets all of it. By default 30,000. */
  maxOutputChars?: number;
  /** For calls that do not give their own. By default 60,000. */
  timeoutMs?: number;
  /** A longer time that the model asks for is cut to this. By default there is no such limit. */
  maxTimeoutMs?: number;
  /** What the model is told of the tool, in place of the usual text. */
  description?: string;
}

export interface BashToolOptions extends ToolOptions {
  /** Where each call starts, or where the session does. By default the sandbox's own. */
  cwd?: string;
  /** Live output, all of it. */
  onStdout?(text: string): void;
  onStderr?(text: string): void;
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

interface Timeouts {
  readonly field: Field;
  of(asked: number | undefined): number;
}

const DEFAULT_TIMEOUT_MS = 60_000;

const toolRules: is.Rules<ToolOptions> = {
  maxOutputChars: is.count,
  timeoutMs: is.duration,
  maxTimeoutMs: is.duration,
  description: is.name,
};
const bashRules: is.Rules<BashToolOptions> = {
  ...toolRules,
  session: is.name,
  cwd: is.name,
  onStdout: is.callback,
  onStderr: is.callback,
};
const remoteRules: is.Rules<Remote> = {
  url: ['a URL', (value) => URL.canParse(value as string)],
  token: is.text,
  fetch: is.callback,
};

const stdin = { type: 'string', description: 'Text for standard input.' } as const;

/** How long calls may run, and what the model is told of that. */
function timeouts({ timeoutMs, maxTimeoutMs = Infinity }: ToolOptions): Timeouts {
  if (timeoutMs !== undefined && timeoutMs > maxTimeoutMs) is.refuse('the option timeoutMs is more than maxTimeoutMs');
  const usual = timeoutMs ?? Math.min(DEFAULT_TIMEOUT_MS, maxTimeoutMs);
  const most = maxTimeoutMs < Infinity ? `, and at most ${maxTimeoutMs}` : '';
  return {
    field: { type: 'number', description: `How long it may run, in milliseconds. By default ${usual}${most}.` },
    of: (asked = usual) => Math.min(asked, maxTimeoutMs),
  };
}

/** git refuses to commit without an address. It takes this one only if its configuration has none. */
const gitIdentity = (introduction?: Introduction): Record<string, string> | undefined =>
  introduction?.variables.includes('EMAIL') ? undefined : { EMAIL: 'agent@sandbox.invalid' };

function tool<Input, Output extends ExecResult>(
  { maxOutputChars = DEFAULT_OUTPUT_CHARS, description }: ToolOptions,
  usualDescription: string,
  schema: InputSchema<Input>,
  run: (input: Input, signal: AbortSignal | undefined) => Promise<Output>,
): Tool<Input, Output> {
  return {
    description: description ?? usualDescription,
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
  const timeout = timeouts(options);
  const schema = inputSchema<ExecInput>(
    {
      name: { type: 'string', description: 'The sandbox to run in.' },
      cmd: { type: 'string', description: 'The program and its arguments, with shell quoting.' },
      stdin,
      timeoutMs: timeout.field,
    },
    ['name', 'cmd'],
  );
  const description =
    'Runs one program in a named Linux sandbox. No shell is involved: for pipes, redirections, variables or globs, run bash -c "...".';
  return tool(options, description, schema, async (input, signal) => {
    const started = performance.now();
    const argv = splitWords(input.cmd);
    const given = { stdin: input.stdin, timeoutMs: timeout.of(input.timeoutMs), detachJobs: true };
    const execHere = (sandbox: Sandbox): Promise<ExecResult> =>
      execWords(sandbox, argv, { ...given, env: gitIdentity(introductionOf(sandbox)), signal });
    const { exitCode, stdout, stderr } = await ('url' in target
      ? execRemotely(target, input.name, { argv, ...given, env: gitIdentity() }, signal)
      : execHere(target.get(input.name)));
    return { exitCode, stdout, stderr, duration: Math.round(performance.now() - started) };
  });
}

/** Runs bash scripts in one sandbox. A timeout or a limit is part of the result, so that the model sees the output so far. */
export function bashTool(sandbox: Sandbox, options: BashToolOptions = {}): Tool<BashInput, BashOutput> {
  is.check('the first argument of bashTool', sandbox, is.having('a Sandbox', 'exec'));
  is.checkOptions('bashTool', options, bashRules);
  const { session, cwd, onStdout, onStderr, maxTimeoutMs } = options;
  const timeout = timeouts(options);
  const schema = inputSchema<BashInput>(
    { command: { type: 'string', description: 'The script.' }, stdin, timeoutMs: timeout.field },
    ['command'],
  );
  const introduction = introductionOf(sandbox, cwd);
  const lasting = session
    ? 'Files, variables, the working directory and background jobs last between calls.'
    : 'Each call is a new shell. Files and background jobs last, but what a job prints later is lost unless redirected.';
  const description = `Runs a script in GNU bash. ${lasting}\n${introduction?.text ?? ''}`;
  const env = gitIdentity(introduction);
  return tool(options, description, schema, async (input, signal): Promise<BashOutput> => {
    const given = { timeoutMs: timeout.of(input.timeoutMs), signal, env, onStdout, onStderr };
    try {
      if (!session) return await sandbox.exec(input.command, { stdin: input.stdin, cwd, detachJobs: true, ...given });
      const shell = await sandbox.session(session, { cwd });
      // Nobody could answer a command that waited for input.
      return await shell.exec(input.command, { stdin: input.stdin ?? '', keepShell: true, ...given });
    } catch (error) {
      if (!(error instanceof SandboxError && error.result && ['TIMEOUT', 'LIMIT'].includes(error.code))) throw error;
      const isAtMost = error.code === 'TIMEOUT' && given.timeoutMs === maxTimeoutMs;
      const advice = isAtMost ? '; no call may take longer, so run it in the background' : '';
      return { ...(error.result as ExecResult), error: error.message.split('\n\n')[0] + advice };
    }
  });
}
