import type { Sandbox, SandboxOptions } from 'hermitsh';
import { inputSchema } from '../../adapters/input-schema.ts';
import { DEFAULT_OUTPUT_CHARS, shorten } from '../../adapters/model-text.ts';
import { bashTool } from '../../adapters/tools.ts';
import { type McpTool, mcpTool, textResult } from './tool.ts';

export const SESSION = 'mcp';

/** A wait for earlier calls that is shorter than this takes nothing from a command's time. */
const FREE_WAIT_MS = 1000;

/** `timeoutMs` counts from when the call came, as the client's own does. */
export function bash(
  sandbox: Sandbox,
  { network }: SandboxOptions,
  timeoutMs: number,
  onOutput: (text: string) => void,
): McpTool {
  const options = { session: SESSION, timeoutMs, maxTimeoutMs: timeoutMs, onStdout: onOutput, onStderr: onOutput };
  const tool = bashTool(sandbox, options);
  const listing = {
    name: 'bash',
    description: tool.description,
    annotations: { openWorldHint: network !== undefined },
  };
  return mcpTool(listing, tool.inputSchema, async (input, { signal, waitedMs }) => {
    const leftMs = timeoutMs - (waitedMs < FREE_WAIT_MS ? 0 : Math.round(waitedMs));
    if (leftMs <= 0) throw new Error('the command did not run: earlier calls took all of its time. Call it again');
    const limited = { ...input, timeoutMs: Math.min(input.timeoutMs ?? leftMs, leftMs) };
    const output = await tool.execute(limited, { abortSignal: signal });
    const { value } = tool.toModelOutput({ output });
    return { ...textResult(JSON.stringify(value), output.error !== undefined), structuredContent: value };
  });
}

/** `mounts` are the ordinary ones. A writable one has nothing left to compare with. */
export function diff(sandbox: Sandbox, mounts: readonly string[], resolve: (path: string) => Promise<string>): McpTool {
  const description = `Shows all that you have changed in ${mounts.join(' and ')}, as the patch that the user will review.`;
  const schema = inputSchema<{ path?: string }>(
    { path: { type: 'string', description: 'Only the changes at or below this.' } },
    [],
  );
  return mcpTool({ name: 'diff', description, annotations: { readOnlyHint: true } }, schema, async ({ path }) => {
    const tops = path === undefined ? mounts : [await resolve(path)];
    let text = '';
    for (const top of tops) {
      const patch = await sandbox.diff({ path: top });
      text += patch && tops.length > 1 ? `In ${top}:\n${patch}` : patch;
    }
    return textResult(shorten(text, DEFAULT_OUTPUT_CHARS, 'give a path to see them') || 'Nothing has changed.');
  });
}
