/** What the embedding page, the bridge, the service worker and the previewed page agree on. */
import type { RelayedRequest } from '../messages.ts';

/** Paths that start with this are ours, and never reach the sandbox. Some hosts drop the bridge's `.html`. */
export const OWN_PATHS = '/hermitsh-preview';
export const BRIDGE_PATH = `${OWN_PATHS}.html`;
export const WORKER_PATH = `${OWN_PATHS}-worker.js`;
export const PAGE_SCRIPT_PATH = `${OWN_PATHS}-page.js`;
export const TICKET_PATH = `${OWN_PATHS}-ticket/`;

/** The bridge's global, which the pages in it look for among their ancestors. */
export const BRIDGE_GLOBAL = '__hermitshBridge';

/** From the service worker to a bridge, with a port for the answer. An `id` is a client's, or a ticket. */
export type WorkerMessage =
  | { readonly kind: 'owns'; readonly id: string }
  | {
      readonly kind: 'fetch';
      readonly request: RelayedRequest;
      readonly destination: RequestDestination;
      /** The client that the response will become. */
      readonly id: string;
    };
