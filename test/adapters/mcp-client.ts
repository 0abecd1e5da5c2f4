import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { onTestFinished } from 'vitest';

/** Starts `hermitsh mcp` for the length of a test. */
export async function startMcp(...flags: string[]) {
  const client = new Client({ name: 'test', version: '1' });
  const transport = new StdioClientTransport({ command: process.execPath, args: ['dist/cli.js', 'mcp', ...flags] });
  const closed = new Promise((resolve) => {
    client.onclose = resolve;
  });
  onTestFinished(() => client.close());
  await client.connect(transport);
  const call = (name, input, options?) => client.callTool({ name, arguments: input }, undefined, options);
  return {
    client,
    call,
    bash: async (command) => (await call('bash', { command })).structuredContent,
    /** The text of a result, after `error: ` if it is one. */
    text: (name, input) =>
      call(name, input).then(({ isError, content }) => (isError ? 'error: ' : '') + content[0].text),
    async kill(signal) {
      process.kill(transport.pid, signal);
      await closed;
    },
  };
}
