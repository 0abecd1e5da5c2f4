/** Modules that scripts/bundle.ts supplies. */

declare module '*.css' {
  const text: string;
  export default text;
}

declare module 'hermitsh:character-widths' {
  /** In order, each code point at which the width changes. */
  const runs: readonly (readonly [first: number, width: 0 | 1 | 2])[];
  export default runs;
}
