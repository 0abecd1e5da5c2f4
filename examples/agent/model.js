import { MockLanguageModelV3 } from 'ai/test';

const bash = (command) => ({ type: 'tool-call', toolName: 'bash', input: JSON.stringify({ command }) });
const undo = { type: 'tool-call', toolName: 'undo', input: '{}' };
const say = (text) => ({ type: 'text', text });

/** Each `yield` is one turn of the model, and gives it the tool's result. */
function* script() {
  yield bash('cat slug.sh; bash test.sh');
  for (const kept of ['a-z', 'a-z0-9']) {
    const { exitCode } = yield bash(`sed -i "s/tr ' ' '-'/sed -E 's,[^${kept}]+,-,g'/" slug.sh && bash test.sh`);
    if (exitCode === 0) return say('Each run of other characters now becomes one dash, and the tests pass.');
    yield undo;
  }
  return say('I could not make the tests pass.');
}

const turns = script();

/** Stands in for a real model, so that the example needs no key. Any model of the AI SDK can take its place. */
export const model = new MockLanguageModelV3({
  doGenerate: async ({ prompt }) => {
    const { value, done } = turns.next(prompt.at(-1).content[0].output?.value);
    return {
      content: [done ? value : { ...value, toolCallId: `call-${prompt.length}` }],
      finishReason: { unified: done ? 'stop' : 'tool-calls' },
      usage: { inputTokens: { total: 0 }, outputTokens: { total: 0 } },
      warnings: [],
    };
  },
});
