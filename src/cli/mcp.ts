import { once } from 'node:events';
import { createRequire } from 'node:module';
import type { CallToolResult, Tool } from '@modelcontextprotocol/sdk/types.js';
import { Sandbox } from 'hermitsh';
import { peer } from '../adapters/peer.ts';
import { type Tool as AgentTool, type BashOutput, bashTool } from '../adapters/tools.ts';
import { SANDBOX_FLAGS, sandboxOptionsFrom } from './sandbox-flags.ts';
import { subcommand, type Values } from './usage.ts';

const HELP = `Usage: hermitsh mcp [OPTIONS]

Serves one sandbox, as the tool "bash", over the Model Context Protocol on standard input and output.

Options:
  --cwd PATH  the working directory; by default /home/user
  --env, --mount, --allow-net, --deterministic
              see hermitsh --help
`;

const FLAGS = { ...SANDBOX_FLAGS, cwd: { type: 'string' } } as const;

const textResult = (text: string, isError: boolean): CallToolResult => ({ content: [{ type: 'text', text }], isError });

async function mcp(values: Values<typeof FLAGS>): Promise<number> {
  const [{ Server }, { StdioServerTransport }, { CallToolRequestSchema, ListToolsRequestSchema, McpError, ErrorCode }] =
    await peer(
      '@modelcontextprotocol/sdk',
      Promise.all([
        import('@modelcontextprotocol/sdk/server/index.js'),
        import('@modelcontextprotocol/sdk/server/stdio.js'),
        import('@modelcontextprotocol/sdk/types.js'),
      ]),
    );
  const options = await sandboxOptionsFrom(values);
  await using sandbox = await Sandbox.create({ ...options, cwd: values.cwd });
  const bash = bashTool(sandbox, { session: 'mcp' });
  const mounts = Object.entries(options.mounts ?? {}).map(
    ([path, { writable }]) =>
      ` The user's files are in ${path}${writable ? '' : ', but changes there do not reach the user'}.`,
  );
  const listed: Tool = {
    name: 'bash',
    description: bash.description + mounts.join(''),
    inputSchema: bash.inputSchema['~standard'].jsonSchema.input() as Tool['inputSchema'],
    annotations: { openWorldHint: options.network !== undefined },
  };

  const { version } = createRequire(import.meta.url)('hermitsh/package.json');
  // The SDK's higher layer takes only zod's schemas, and the tool has a JSON Schema.
  const server = new Server({ name: 'hermitsh', version }, { capabilities: { tools: {} } });
  server.setRequestHandler(ListToolsRequestSchema, () => ({ tools: [listed] }));
  // The tool checks its own input.
  const checking: Pick<AgentTool<unknown, BashOutput>, 'execute'> = bash;
  server.setRequestHandler(CallToolRequestSchema, ({ params }, { signal }): Promise<CallToolResult> => {
    if (params.name !== listed.name) throw new McpError(ErrorCode.InvalidParams, `there is no tool ${params.name}`);
    return checking.execute(params.arguments, { abortSignal: signal }).then(
      (output) => {
        const { value } = bash.toModelOutput({ output });
        return { ...textResult(JSON.stringify(value), output.error !== undefined), structuredContent: value };
      },
      ({ message }: Error) => textResult(message, true),
    );
  });
  await Promise.all([once(process.stdin, 'end'), server.connect(new StdioServerTransport())]);
  await server.close();
  return 0;
}

export default subcommand({ name: 'mcp', help: HELP, flags: FLAGS }, mcp);
