import { once } from 'node:events';
import { createRequire } from 'node:module';
import type { CallToolResult } from '@modelcontextprotocol/sdk/types.js';
import { peer } from '../../adapters/peer.ts';
import { stripEscapes } from '../../base/escapes.ts';
import { type McpTool, textResult } from './tool.ts';

type Sdk = [
  typeof import('@modelcontextprotocol/sdk/server/index.js'),
  typeof import('@modelcontextprotocol/sdk/server/stdio.js'),
  typeof import('@modelcontextprotocol/sdk/types.js'),
];

const PROGRESS_MS = 1000;
const PROGRESS_CHARS = 200;

/** Serves tools on standard input and output. Calls run in the order in which they came. */
export class McpServer {
  #lastCall: Promise<unknown> = Promise.resolve();
  /** The end of what the running call has written. */
  #output = '';

  static async load(): Promise<McpServer> {
    const parts = Promise.all([
      import('@modelcontextprotocol/sdk/server/index.js'),
      import('@modelcontextprotocol/sdk/server/stdio.js'),
      import('@modelcontextprotocol/sdk/types.js'),
    ]);
    return new McpServer(await peer('@modelcontextprotocol/sdk', parts));
  }

  private constructor(readonly sdk: Sdk) {}

  noteOutput(text: string): void {
    this.#output = (this.#output + text.slice(-PROGRESS_CHARS)).slice(-PROGRESS_CHARS);
  }

  /** Resolves when the client has left, or has told the process to end. */
  async serve(tools: readonly McpTool[]): Promise<void> {
    const [
      { Server },
      { StdioServerTransport },
      { CallToolRequestSchema, ListToolsRequestSchema, McpError, ErrorCode },
    ] = this.sdk;
    const { version } = createRequire(import.meta.url)('hermitsh/package.json');
    // The SDK's higher layer takes only zod's schemas, and the tools have JSON Schemas.
    const server = new Server({ name: 'hermitsh', version }, { capabilities: { tools: {} } });
    server.setRequestHandler(ListToolsRequestSchema, () => ({ tools: tools.map(({ listing }) => listing) }));
    server.setRequestHandler(CallToolRequestSchema, ({ params }, { signal, sendNotification }) => {
      const tool = tools.find(({ listing }) => listing.name === params.name);
      if (!tool) throw new McpError(ErrorCode.InvalidParams, `there is no tool ${params.name}`);
      const progressToken = params._meta?.progressToken;
      return this.#call(tool, params.arguments, signal, (progress, message) => {
        if (progressToken === undefined) return;
        const notice = { method: 'notifications/progress', params: { progressToken, progress, message } } as const;
        sendNotification(notice).catch(() => {});
      });
    });
    const ended = Promise.race([once(process.stdin, 'end'), once(process, 'SIGINT'), once(process, 'SIGTERM')]);
    await Promise.all([ended, server.connect(new StdioServerTransport())]);
    await server.close();
  }

  /** `report` hears each second how many have passed, and the last line of output. */
  #call(
    tool: McpTool,
    input: unknown,
    signal: AbortSignal,
    report: (seconds: number, message: string | undefined) => void,
  ): Promise<CallToolResult> {
    const cameAt = performance.now();
    let seconds = 0;
    let isRunning = false;
    const lastLine = (): string | undefined => /.+(?=\s*$)/.exec(stripEscapes(this.#output).trimEnd())?.[0];
    const ticking = setInterval(
      () => report(++seconds, isRunning ? lastLine() : 'waiting for an earlier call'),
      PROGRESS_MS,
    );
    const result = this.#lastCall
      .then(() => {
        signal.throwIfAborted();
        isRunning = true;
        this.#output = '';
        return tool.call(input, { signal, waitedMs: performance.now() - cameAt });
      })
      .catch((error) => textResult(error?.message ?? String(error), true))
      .finally(() => clearInterval(ticking));
    this.#lastCall = result;
    return result;
  }
}
