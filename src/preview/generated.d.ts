/** Modules that scripts/bundle-preview.ts writes. */

declare module 'hermitsh:preview' {
  /** Imports dist/preview-view.js, which is the bundle of view.ts. */
  export function loadView(): Promise<typeof import('./view.ts')>;
}

declare module 'hermitsh:preview-frame' {
  /** The bundled source of frame/main.ts. */
  const source: string;
  export default source;
}

declare module 'hermitsh:preview-page' {
  /** The bundled source of origin/page.ts. */
  const source: string;
  export default source;
}

declare module 'hermitsh:preview-bridge' {
  /** The document that runs origin/bridge.ts. */
  const markup: string;
  export default markup;
}
