import { generateText } from 'ai';
import { MockLanguageModelV3 } from 'ai/test';
import { Sandbox } from 'hermitsh';
import { bashTool } from 'hermitsh/tools';

const call = { type: 'tool-call', toolCallId: '1', toolName: 'bash', input: '{ "command": "echo $((6 * 7))" }' };
const usage = { inputTokens: { total: 1 }, outputTokens: { total: 1 } };
const model = new MockLanguageModelV3({
  doGenerate: async () => ({ content: [call], finishReason: { unified: 'tool-calls' }, usage, warnings: [] }),
});
const tools = { bash: bashTool(await Sandbox.create()) };
const { response } = await generateText({ model, tools, prompt: 'go' });
console.log(JSON.stringify(response.messages.at(-1).content[0].output));
