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

/** Follows bash's syntax just far enough to tell words from operators, comments and here-documents. */
class Scanner {
  at = 0;
  readonly #hereDocuments: { delimiter: string; indented: boolean }[] = [];

  constructor(readonly script: string) {}

  /** Reads commands to the end, or past the `)` that closes them. Gives where the last ends, if it has a name. */
  commands(nested: boolean): number | undefined {
    let end: number | undefined;
    let named = false;
    let openCases = 0;
    for (this.#take(BLANKS); this.at < this.script.length; this.#take(BLANKS)) {
      const redirection = this.#take(REDIRECTION);
      const separator = redirection ? undefined : this.#take(SEPARATOR);
      if (separator === ')' && nested && openCases === 0) return undefined;
      if (separator) {
        named = false;
        if (separator === '\n') this.#skipHereDocuments();
        else end = undefined;
        continue;
      }
      if (redirection) this.#target(redirection);
      else {
        const word = this.#word();
        if (!named) openCases += Number(word === 'case') - Number(word === 'esac');
        named ||= !NOT_A_NAME.test(word);
      }
      end = named ? this.at : undefined;
    }
    return end;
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
 * Where more arguments can be given to a script's last command: before any comment or here-document that follows it.
 * There is no such place if a word there would be run as a command.
 */
export function endOfLastCommand(script: string): number | undefined {
  return new Scanner(script).commands(false);
}
