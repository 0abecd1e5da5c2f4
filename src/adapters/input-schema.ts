import * as is from '../base/checks.ts';

export interface Field {
  readonly type: 'string' | 'number' | 'boolean';
  readonly description: string;
}

type Outcome<Input> =
  { readonly value: Input; readonly issues?: undefined } | { readonly issues: readonly { readonly message: string }[] };

/** A Standard Schema with a JSON Schema. The AI SDK takes that as it is, so nothing has to be imported from it. */
export interface InputSchema<Input> {
  readonly '~standard': {
    readonly version: 1;
    readonly vendor: string;
    readonly types?: { readonly input: Input; readonly output: Input };
    validate(value: unknown): Outcome<Input>;
    readonly jsonSchema: Readonly<Record<'input' | 'output', () => Record<string, unknown>>>;
  };
}

export function inputSchema<Input>(
  properties: { readonly [Name in keyof Input]-?: Field },
  required: readonly (keyof Input & string)[],
): InputSchema<Input> {
  const rules = is.rulesOfTypes(properties);
  const json = (): Record<string, unknown> =>
    structuredClone({ type: 'object', properties, required, additionalProperties: false });
  const validate = (value: unknown): Outcome<Input> => {
    // Models often send null for what they mean to leave out.
    const given = Object.fromEntries(Object.entries(value ?? {}).filter(([, entry]) => entry != null));
    const missing = required.filter((name) => !(name in given)).map((name) => [name, rules[name][0]]);
    const messages = [...is.faultsIn(given, rules), ...missing].map(([name, type]) =>
      type ? `${name} must be a ${type}` : `there is no parameter ${name}`,
    );
    return messages.length > 0 ? { issues: messages.map((message) => ({ message })) } : { value: given as Input };
  };
  return { '~standard': { version: 1, vendor: 'hermitsh', validate, jsonSchema: { input: json, output: json } } };
}

export function checked<Input>(schema: InputSchema<Input>, value: unknown): Input {
  const outcome = schema['~standard'].validate(value);
  if (outcome.issues) is.refuse(outcome.issues.map(({ message }) => message).join('; '));
  return outcome.value;
}
