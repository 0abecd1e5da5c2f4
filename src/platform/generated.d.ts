/** Modules that scripts/bundle.ts writes. */

declare module 'hermitsh:worker' {
  /** The bundled source of src/scheduler/worker.ts. Inlined, it starts from any origin and under any bundler. */
  const source: string;
  export default source;
}

declare module 'hermitsh:programs' {
  const packages: readonly import('./types.ts').ProgramPackage[];
  export default packages;
}

declare module 'hermitsh:catalogue' {
  /** For each `hermitsh/programs/NAME`, the commands that it brings. */
  const commands: Readonly<Record<string, readonly string[]>>;
  export default commands;
}

declare module 'hermitsh:preview-frame' {
  /** The bundled source of src/sandbox/preview/frame/main.ts. */
  const source: string;
  export default source;
}
