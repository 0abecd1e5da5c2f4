import { type ExecOptions, type ExecResult, type Sandbox, SandboxError, type Session } from 'hermitsh';
import stripAnsi from 'strip-ansi';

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
  cwd: string;
}

const HOME = '/home/user';
const ONE_SHOT_TIMEOUT_MS = 30_000;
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
  const report = (exitCode: number): string => `exit: ${exitCode} | cwd: ${cwd()}\n---\n${stripAnsi(output)}`;
  try {
    const { exitCode } = await run({ onStdout: collect, onStderr: collect });
    const text = report(exitCode);
    return exitCode === 0 ? { ok: true, text } : { ok: false, text, code: `EXIT_${exitCode}` };
  } catch (error) {
    if (!(error instanceof SandboxError && error.result)) throw error;
    return { ok: false, code: error.code, text: `${report(error.result.exitCode)}${error.message}\n` };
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
    { variables = {}, document }: TopicsOptions = {},
  ) {
    this.variables = { ...variables };
    this.document = document;
  }

  async send(topic: string, text: string): Promise<Reply> {
    if (typeof topic !== 'string' || typeof text !== 'string')
      throw new SandboxError('INVALID_ARGUMENT', 'the topic and the text must be strings');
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
    if (meta === '//info')
      return [{ ok: true, text: `topic: bash:${name} | cwd: ${topic.cwd} | ${session.busy ? 'running' : 'idle'}` }];
    if (meta === '//close') {
      await session.close();
      this.#topics.delete(name);
      return [{ ok: true, text: `closed bash:${name}` }];
    }
    if (session.busy)
      return [session.write(text.endsWith('\n') ? text : `${text}\n`).then(() => ({ ok: true, text: '' }))];
    await this.#export(topic);
    const run = async (options: ExecOptions): Promise<ExecResult> => {
      const result = await session.exec(text, options);
      topic.cwd = result.cwd;
      return result;
    };
    return [replyTo(run, () => topic.cwd)];
  }

  async #open(name: string): Promise<Topic> {
    const exported = this.#env;
    const session = await this.sandbox.session(name, { env: exported });
    const known = this.#topics.get(name);
    const topic = known?.session === session ? known : { session, exported, cwd: session.cwd };
    this.#topics.set(name, topic);
    return topic;
  }

  /** Only what has changed, so that the shell's own assignments stand. */
  async #export(topic: Topic): Promise<void> {
    const { session, exported } = topic;
    const env = this.#env;
    const changed = Object.keys(env).filter((name) => env[name] !== exported[name]);
    const removed = Object.keys(exported).filter((name) => !Object.hasOwn(env, name));
    topic.exported = env;
    if (changed.length > 0) await session.exec('export --', { args: changed.map((name) => `${name}=${env[name]}`) });
    if (removed.length > 0) await session.exec('unset -v --', { args: removed });
  }
}
