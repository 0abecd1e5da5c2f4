import type { PortManifest } from 'hermitsh';

/** A gzipped file, named after its contents. */
export interface PackedFile {
  readonly name: string;
  readonly size: number;
}

/** What the build tells the page about one program package. */
export interface CatalogueEntry {
  readonly manifest: PortManifest;
  readonly files: Readonly<Record<string, PackedFile>>;
}

/** Where the service worker stores the site that is at `scope`, and the channel on which it says how far it is. */
export const cacheNameFor = (scope: string): string => `hermitsh ${scope}`;

/** Marks a program that the service worker has unpacked. */
export const UNPACKED_TYPE = 'application/wasm';

/** The files that early.ts has asked for, by name. */
export type EarlyResponses = Map<string, Promise<Response>>;
