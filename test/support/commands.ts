import fc from 'fast-check';

/** Fills each hole in a command with a generated value. */
export const command = (text: TemplateStringsArray, ...holes: fc.Arbitrary<unknown>[]) =>
  fc.tuple(...holes).map((values) => String.raw(text, ...values));

/** A script as written. `$` is bash's, so only `\${` needs its backslash. */
export const sh = (text: TemplateStringsArray) => text.raw[0].replaceAll('\\${', '${');
