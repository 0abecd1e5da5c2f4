import { createRequire } from 'node:module';
import { basename, resolve } from 'node:path';
import { format } from 'node:util';
import ts from 'typescript';
import { expect } from 'vitest';
import type { Block } from './pages.ts';

const AsyncFunction = (async () => {}).constructor;
/** A comment states a result if it starts with a literal. Words may follow a semicolon. */
const STATED = /^ *\/\/ ([[{'"].*[\]}'"](?=; )|[[{'"].*|(?:-?\d+|true|false|null)(?=; |$))/;

/** Hands the value of each statement at the top level to `__check`, with the result that its comment states. */
function withChecks(code: string): string {
  const { statements } = ts.createSourceFile('example.ts', code, ts.ScriptTarget.Latest, true);
  return statements.reduceRight((text, statement) => {
    const stated = STATED.exec(code.slice(statement.end).split('\n')[0])?.[1];
    if (!ts.isExpressionStatement(statement)) {
      if (stated) throw new Error(`Only an expression can state a result: ${statement.getText()}`);
      return text;
    }
    const value = statement.expression.getText();
    const call = `__check(${JSON.stringify(value)}, (${value}), ${stated ?? ''});`;
    return text.slice(0, statement.getStart()) + call + text.slice(statement.end);
  }, code);
}

/** Runs an example, in which `given` are variables, and gives what it exports. */
export async function run(code: string, given: Record<string, unknown>) {
  const modules = new Map();
  for (const { fileName } of ts.preProcessFile(code).importedFiles)
    modules.set(fileName, { ...(await import(fileName)), __esModule: true });

  const logged: unknown[] = [];
  function __check(statement: string, value, ...stated: unknown[]) {
    // A statement that prints is judged by what it printed.
    const [printed] = logged.splice(0).slice(-1);
    if (stated.length === 0) expect(value?.exitCode ?? 0, `${statement}\n${value?.stderr}`).toBe(0);
    else if (typeof printed === 'string') expect(printed.trimEnd(), statement).toBe(format(stated[0]).trimEnd());
    else expect(printed ?? value, statement).toEqual(stated[0]);
  }

  const variables = {
    ...given,
    __check,
    exports: {},
    require: (name: string) => modules.get(name) ?? createRequire(import.meta.url)(name),
    console: { ...console, log: (value) => void logged.push(value) },
  };
  // As CommonJS in an async function, it keeps its top-level await, and has `await using` on Node 20.
  const compilerOptions = { module: ts.ModuleKind.CommonJS, target: ts.ScriptTarget.ES2022 };
  const { outputText, diagnostics } = ts.transpileModule(`${withChecks(code)}\nexport {};`, {
    compilerOptions,
    reportDiagnostics: true,
  });
  expect(diagnostics.map(({ messageText }) => messageText)).toEqual([]);
  await AsyncFunction(...Object.keys(variables), `{${outputText}}`)(...Object.values(variables));
  return variables.exports as Record<string, unknown>;
}

/** Checks examples against the library's types, as loosely as JavaScript needs. A reason may end "in FOLDER/". */
export function typeErrors(blocks: Block[], declarations: string): string[] {
  const root = resolve(import.meta.dirname, '../..');
  const pathOf = ({ name, notRun = '' }: Block) =>
    resolve(root, / in (\S+\/)$/.exec(notRun)?.[1] ?? '', `${basename(name)}.tsx`);
  const files = new Map(blocks.map((block) => [pathOf(block), `${block.code}\nexport {};`]));
  files.set(`${root}/given.d.ts`, declarations);
  const { config } = ts.readConfigFile(`${root}/tsconfig.json`, ts.sys.readFile);
  const options = {
    ...ts.convertCompilerOptionsFromJson(config.compilerOptions, root).options,
    pathsBasePath: root,
    jsx: ts.JsxEmit.Preserve,
    strict: false,
    noImplicitOverride: false,
  };
  const host = ts.createCompilerHost(options);
  const { readFile } = host;
  host.readFile = (path) => files.get(path) ?? readFile(path);
  const program = ts.createProgram([...files.keys()], options, host);
  return [...files.keys()]
    .map((path) => program.getSourceFile(path))
    .flatMap((file) => [...program.getSyntacticDiagnostics(file), ...program.getSemanticDiagnostics(file)])
    .map((diagnostic) => ts.formatDiagnostic(diagnostic, host));
}
