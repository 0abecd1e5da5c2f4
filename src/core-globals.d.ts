/** All that the core may assume of its host, beyond the language. Only tsconfig.core.json includes this. */

declare class TextEncoder {
  encode(text: string): Uint8Array<ArrayBuffer>;
}

declare class TextDecoder {
  constructor(label?: string, options?: { ignoreBOM?: boolean; fatal?: boolean });
  decode(bytes: Uint8Array): string;
}

declare const crypto: { getRandomValues(target: Uint8Array): Uint8Array };

declare namespace WebAssembly {
  type ModuleImports = Record<string, unknown>;
  type Imports = Record<string, ModuleImports>;
  class LinkError extends Error {}
  class Module {
    private constructor();
    static customSections(module: Module, name: string): ArrayBuffer[];
  }
  class Table {
    readonly length: number;
    grow(entries: number): number;
  }
  class Global {
    value: number;
  }
  class Instance {
    constructor(module: Module, imports: Imports);
    readonly exports: Record<string, unknown>;
  }
}

interface AbortSignal {
  readonly reason: unknown;
}
