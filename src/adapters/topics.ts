import { type ExecOptions, type ExecResult, type Sandbox, SandboxError, type Session } from 'hermitsh';
import * as is from '../base/checks.ts';
import { stripEscapes } from '../base/escapes.ts';

export interface TopicsOptions {
  /** Exported in both modes, but for names that start with `_`. */
  variables?: Record<string, string>;
  /** The path of the open document. `/exec` runs in its folder. */
  document?: string;
}

export interface Reply {
  ok: boolean;
  text: string;
  /** `EXIT_N`, `COMMAND_UNSUPPORTED`, or a SandboxError's code. */
  code?: string;
}

interface Topic {
  readonly session: Session;
  exported: Record<string, string>;
}

const HOME = '/home/user';
const ONE_SHOT_TIMEOUT_MS = 30_000;
const SESSION_GONE = ['NO_SHELL', 'CRASHED'];
const HELP = `Text goes to bash, or to the standard input of the command that is running.
//help   show this
//info   show the session's state
//close  end the session`;

const unsupported = (text: string): Reply => ({ ok: false, code: 'COMMAND_UNSUPPORTED', text });

/** Runs a command with its two streams merged in the order in which they were written. */
async function replyTo(run: (options: ExecOptions) => Promise<ExecResult>, cwd: () => string): Promise<Reply> {
  let output = '';
  const collect = (text: string): void => {
    output += text;
  };
  const report = (exitCode: number): string => `exit: ${exitCode} | cwd: ${cwd()}\n---\n${stripEscapes(output)}`;
  try {
    const { exitCode } = await run({ onStdout: collect, onStderr: collect });
    const text = report(exitCode);
    return exitCode === 0 ? { ok: true, text } : { ok: false, text, code: `EXIT_${exitCode}` };
  } catch (error) {
    if (!(error instanceof SandboxError && (error.result || SESSION_GONE.includes(error.code)))) throw error;
    return {
      ok: false,
      code: error.code,
      text: `${error.result ? report(error.result.exitCode) : ''}${error.message.split('\n\n')[0]}\n`,
    };
  }
}

/** Two ways to run text: once with `/exec`, or in the lasting shell of a topic named `bash:NAME`. */
export class Topics {
  /** Both may be changed between calls. */
  variables: Record<string, string>;
  document: string | undefined;
  readonly #topics = new Map<string, Topic>();
  /** Texts reach their sessions in the order in which they were sent. */
  #lastDispatch: Promise<unknown> = Promise.resolve();

  constructor(
    readonly sandbox: Sandbox,
    options: TopicsOptions = {},
  ) {
    is.checkOptions('Topics', options, { variables: is.variables, document: is.text });
    this.variables = { ...options.variables };
    this.document = options.document;
  }

  async send(topic: string, text: string): Promise<Reply> {
    if (typeof topic !== 'string' || typeof text !== 'string') is.refuse('the topic and the text must be strings');
    if (!topic.startsWith('bash:')) return this.#oneShot(text);
    const dispatch = this.#lastDispatch.then(() => this.#dispatch(topic.slice('bash:'.length), text));
    this.#lastDispatch = dispatch.catch(() => {});
    return (await dispatch)[0];
  }

  get #env(): Record<string, string> {
    return Object.fromEntries(Object.entries(this.variables).filter(([name]) => !name.startsWith('_')));
  }

  async #oneShot(text: string): Promise<Reply> {
    const script = /^\s*\/exec(?:\s|$)(.*)/s.exec(text)?.[1];
    if (script === undefined) return unsupported('Use /exec COMMAND here, or send to a topic named bash:NAME.');
    if (script.trim() === '') return unsupported('/exec needs a command.');
    const { document = '' } = this;
    const path = document.startsWith('/') ? document : `${HOME}/${document}`;
    const cwd = path.slice(0, path.lastIndexOf('/')) || '/';
    return replyTo(
      (options) => this.sandbox.exec(script, { ...options, cwd, env: this.#env, timeoutMs: ONE_SHOT_TIMEOUT_MS }),
      () => cwd,
    );
  }

  /** Resolves once the text is on its way. The reply is wrapped, so that it is not waited for. */
  async #dispatch(name: string, text: string): Promise<[Reply | Promise<Reply>]> {
    const meta = text.trim();
    if (meta === '//help') return [{ ok: true, text: HELP }];
    const topic = await this.#open(name);
    const { session } = topic;
    const state = session.closed ? 'ended' : session.busy ? 'running' : 'idle';
    if (meta === '//info') return [{ ok: true, text: `topic: bash:${name} | cwd: ${session.cwd} | ${state}` }];
    if (meta === '//close') {
      await session.close();
      this.#topics.delete(name);
      return [{ ok: true, text: `closed bash:${name}` }];
    }
    if (state === 'running')
      return [session.write(text.endsWith('\n') ? text : `${text}\n`).then(() => ({ ok: true, text: '' }))];
    if (state === 'idle') await this.#export(topic);
    const run = (options: ExecOptions): Promise<ExecResult> => session.exec(text, { ...options, keepShell: true });
    return [replyTo(run, () => session.cwd)];
  }

  async #open(name: string): Promise<Topic> {
    const exported = this.#env;
    const session = await this.sandbox.session(name, { env: exported });
    const known = this.#topics.get(name);
    const topic = known?.session === session ? known : { session, exported };
    this.#topics.set(name, topic);
    return topic;
  }

  /** Only what has changed, so that the shell's own assignments stand. */
  async #export(topic: Topic): Promise<void> {
    const { session, exported } = topic;
    const env = this.#env;
    const changed = Object.keys(env).filter((name) => env[name] !== exported[name]);
    const removed = Object.keys(exported).filter((name) => !Object.hasOwn(env, name));
    const run = async (builtin: string, args: string[]): Promise<void> => {
      if (args.length === 0) return;
      const { exitCode, stderr } = await session.exec(`builtin ${builtin} --`, { args, keepShell: true });
      if (exitCode !== 0) is.refuse(`the topic's shell refused a change of variables: ${stderr.trim()}`);
    };
    topic.exported = env;
    await run('unset -v', removed);
    await run(
      'export',
      changed.map((name) => `${name}=${env[name]}`),
    );
  }
}
