import type { CallToolResult, Tool } from '@modelcontextprotocol/sdk/types.js';
import { checked, type InputSchema } from '../../adapters/input-schema.ts';

export interface CallContext {
  readonly signal: AbortSignal;
  /** How long the call has been kept waiting by earlier ones. */
  readonly waitedMs: number;
}

export interface McpTool {
  readonly listing: Tool;
  /** What it throws is for the model to read. */
  call(input: unknown, context: CallContext): Promise<CallToolResult>;
}

export const textResult = (text: string, isError = false): CallToolResult => ({
  content: [{ type: 'text', text }],
  isError,
});

export function mcpTool<Input>(
  listing: Pick<Tool, 'name' | 'description' | 'annotations'>,
  schema: InputSchema<Input>,
  run: (input: Input, context: CallContext) => Promise<CallToolResult>,
): McpTool {
  return {
    listing: { ...listing, inputSchema: schema['~standard'].jsonSchema.input() as Tool['inputSchema'] },
    call: async (input, context) => run(checked(schema, input), context),
  };
}
