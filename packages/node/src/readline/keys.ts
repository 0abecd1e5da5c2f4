import { StringDecoder } from 'node:string_decoder';

export interface Key {
  readonly sequence: string;
  readonly name: string | undefined;
  readonly ctrl: boolean;
  readonly meta: boolean;
  readonly shift: boolean;
}

const ESCAPE = '\x1b';
const KEYS = new RegExp(`${ESCAPE}(?:[[O][\\d;]*[A-Za-z~]|.)?|.`, 'gsu');
const NAMES: Readonly<Record<string, string>> = {
  '\r': 'return',
  '\n': 'enter',
  '\t': 'tab',
  '\b': 'backspace',
  '\x7f': 'backspace',
  ' ': 'space',
  [ESCAPE]: 'escape',
};
const SEQUENCES: Readonly<Record<string, string>> = {
  A: 'up',
  B: 'down',
  C: 'right',
  D: 'left',
  H: 'home',
  F: 'end',
  Z: 'tab',
  1: 'home',
  2: 'insert',
  3: 'delete',
  4: 'end',
  5: 'pageup',
  6: 'pagedown',
};
const decoding = new WeakSet<object>();

function keyOf(sequence: string): Key {
  if (sequence.startsWith(ESCAPE) && sequence.length > 2) {
    const [number, held = '1'] = sequence.slice(2, -1).split(';');
    const modifiers = Number(held) - 1;
    const name = SEQUENCES[sequence.endsWith('~') ? number : sequence.slice(-1)];
    return {
      sequence,
      name,
      ctrl: Boolean(modifiers & 4),
      meta: Boolean(modifiers & 10),
      shift: Boolean(modifiers & 1) || sequence.endsWith('Z'),
    };
  }
  const meta = sequence.startsWith(ESCAPE);
  const character = meta ? sequence.slice(-1) : sequence;
  const ctrl = !(character in NAMES) && character <= '\x1a';
  const letter = ctrl
    ? String.fromCharCode(character.charCodeAt(0) + 96)
    : /^[a-z\d]$/i.test(character)
      ? character.toLowerCase()
      : undefined;
  return { sequence, name: NAMES[character] ?? letter, ctrl, meta, shift: /^[A-Z]$/.test(character) };
}

export function emitKeypressEvents(input: NodeJS.ReadableStream): void {
  if (decoding.has(input)) return;
  decoding.add(input);
  const decoder = new StringDecoder();
  const decode = (chunk: Buffer): void => {
    for (const [sequence] of decoder.write(chunk).matchAll(KEYS))
      input.emit('keypress', sequence.startsWith(ESCAPE) ? undefined : sequence, keyOf(sequence));
  };
  const start = (name: string): unknown => name === 'keypress' && input.off('newListener', start).on('data', decode);
  if (input.listenerCount('keypress') > 0) start('keypress');
  else input.on('newListener', start);
}
