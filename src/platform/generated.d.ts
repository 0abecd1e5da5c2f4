/** Modules that scripts/bundle.ts writes, and workerd's own. */

declare module 'hermitsh:worker' {
  /** The bundled source of src/worker/main.ts. Inlined, it starts from any origin and under any bundler. */
  const source: string;
  export default source;
}

declare module 'hermitsh:bytecode' {
  /** V8's code cache for that source, in Node. It is empty where a bundler could not bring the file. */
  const bytecode: { readonly engine: string; locate(): URL };
  export default bytecode;
}

declare module 'hermitsh:programs' {
  const packages: readonly import('./types.ts').ProgramPackage[];
  export default packages;
}

declare module 'hermitsh:catalogue' {
  const importable: import('./types.ts').Catalogue;
  export default importable;
}

declare module 'cloudflare:workers' {
  /** Older runtimes lack it. */
  export const waitUntil: ((work: Promise<void>) => void) | undefined;
}
