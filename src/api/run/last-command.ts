const BLANKS = /(?:[ \t]|\\\n|\\$|#[^\n]*)*/y;
const REDIRECTION = /(?:\d+|\{\w+\})?(?:<<<|<<-?|<[&>]|>[>&|]|[<>](?!\())|&>>?/y;
const SEPARATOR = /[;&|\n)]/y;
const PLAIN = /[^ \t\n;&|<>()'"`$\\]+|[<>](?=\()/y;
/** What has nothing nested in it. Quotes mean nothing inside double quotes. */
const ESCAPED = /\\.|`(?:[^`\\]|\\.)*`/sy;
const QUOTED = /'[^']*'|\$'(?:[^'\\]|\\.)*'/sy;
/** Bash still expects a command's name after these, or no word at all. */
const NOT_A_NAME =
  /^(?:[!{}]|if|then|elif|else|fi|while|until|do|done|esac|coproc|time|-p|--)$|^\(|^[A-Za-z_]\w*(?:\[.*\])?\+?=/s;

/** Expansions and patterns can leave no word at all. */
const MAY_VANISH = /[$`*?{(]|\[.*\]/s;
const KEYWORD = /^(?:[!{]|if|then|elif|else|while|until|do|coproc|time|-p|--)$/;

type Span = readonly [start: number, end: number];

/** A simple command, from its first assignment, redirection or word to its last. */
interface CommandSpan {
  readonly start: number;
  end: number;
  readonly words: Span[];
}

/** Follows bash's syntax just far enough to tell words from operators, comments and here-documents. */
class Scanner {
  at = 0;
  readonly #hereDocuments: { delimiter: string; indented: boolean }[] = [];

  constructor(readonly script: string) {}

  /** Reads commands to the end, or past the `)` that closes them. Gives the last, if it has a name. */
  commands(nested: boolean): CommandSpan | undefined {
    let last: CommandSpan | undefined;
    let current: CommandSpan | undefined;
    let openCases = 0;
    for (this.#take(BLANKS); this.at < this.script.length; this.#take(BLANKS)) {
      const start = this.at;
      const redirection = this.#take(REDIRECTION);
      const separator = redirection ? undefined : this.#take(SEPARATOR);
      if (separator === ')' && nested && openCases === 0) return undefined;
      if (separator) {
        current = undefined;
        if (separator === '\n') this.#skipHereDocuments();
        else last = undefined;
        continue;
      }
      if (redirection) this.#target(redirection);
      const word = redirection ? undefined : this.#word();
      if (current || !KEYWORD.test(word ?? '')) current ??= { start, end: start, words: [] };
      last = current;
      if (!current) continue;
      const isNamed = current.words.length > 0;
      if (!isNamed) openCases += Number(word === 'case') - Number(word === 'esac');
      if (word !== undefined && (isNamed || !NOT_A_NAME.test(word))) current.words.push([start, this.at]);
      current.end = this.at;
    }
    return last?.words.length ? last : undefined;
  }

  #take(pattern: RegExp): string | undefined {
    pattern.lastIndex = this.at;
    const text = pattern.exec(this.script)?.[0];
    this.at += text?.length ?? 0;
    return text;
  }

  #word(): string {
    const start = this.at;
    while (this.#take(PLAIN) || this.#take(QUOTED) || this.#enclosed(false) || this.#take(/[$'`]/y));
    return this.script.slice(start, this.at);
  }

  #enclosed(inQuotes: boolean): boolean {
    if (this.#take(ESCAPED)) return true;
    const opening = this.#take(inQuotes ? /\$\(\(?|\$[{[]/y : /\$?\(\(?|\$[{[]|"/y);
    if (!opening) return false;
    if (opening.endsWith('((')) for (const closing of '))') this.#skipTo(closing);
    else if (opening.endsWith('(')) this.commands(true);
    else this.#skipTo({ '${': '}', '$[': ']' }[opening] ?? '"');
    return true;
  }

  #skipTo(closing: string): void {
    const inQuotes = closing === '"';
    while (this.at < this.script.length && this.script[this.at] !== closing) {
      if (closing === ')' && this.#take(/\(/y)) this.#skipTo(')');
      else if (!((!inQuotes && this.#take(QUOTED)) || this.#enclosed(inQuotes))) this.at++;
    }
    this.at++;
  }

  #target(redirection: string): void {
    const before = this.at;
    this.#take(BLANKS);
    const word = this.#word();
    if (word === '') this.at = before;
    else if (/(?<!<)<<-?$/.test(redirection))
      this.#hereDocuments.push({ delimiter: word.replace(/['"\\]/g, ''), indented: redirection.endsWith('-') });
  }

  #skipHereDocuments(): void {
    for (const { delimiter, indented } of this.#hereDocuments.splice(0)) {
      for (let line: string | undefined; line !== delimiter && this.at < this.script.length; this.at++) {
        if (indented) this.#take(/\t*/y);
        line = this.#take(/[^\n]*/y);
      }
    }
  }
}

/**
 * Gives more words to a script's last command, ahead of any comment or here-document that follows it. The result is
 * undefined if the first of them would be run as a command.
 */
export function addToLastCommand(script: string, added: readonly string[]): string | undefined {
  const command = new Scanner(script).commands(false);
  if (!command) return undefined;
  const { start, end, words } = command;
  const rest = script.slice(end).replace(/\\$/, '');
  const texts = words.map((span) => script.slice(...span));
  if (!texts.every((text) => MAY_VANISH.test(text))) return [script.slice(0, end), ...added].join(' ') + rest;

  // Only bash can tell whether a name is left. Like a command's words, these may fail under `set -e`.
  const expand = `_command=(${texts.join(' ')}) || :`;
  const name = '"${_command[@]:?nothing is left of the command that was to take args}"';
  const between = words.map(([, from], at) => script.slice(from, words[at + 1]?.[0] ?? end));
  const checked = [script.slice(start, words[0][0]) + name + between.join(''), ...added].join(' ');
  return `${script.slice(0, start)}{ ${expand}; ${checked}; }${rest}`;
}
