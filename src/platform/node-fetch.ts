// Node's fetch adds headers, unpacks bodies and takes a 407 for a failure. A dispatcher of our own, in front of the
// global one, undoes that. Going through fetch keeps the proxies and mocks that the application has set up.

import { publicLookup } from './node-lookup.ts';
import { type FetchTraits, type HeaderPair, type SendExtras, type SentResponse, unsupported } from './types.ts';

interface Controller {
  readonly rawHeaders?: unknown;
  resume(): void;
  abort(reason: unknown): void;
}

/** undici calls the first of these up to version 7, and the second from version 8. */
interface Handler {
  onHeaders?(status: number, raw: Buffer[], resume: () => void, reason: string): boolean;
  onResponseStart?(controller: Controller, status: number, headers: object, reason: string): void;
}

interface Dispatcher {
  readonly isMockActive?: boolean;
  dispatch(options: { headers: Record<string, string> }, handler: Handler): boolean;
  close(): Promise<void>;
}

/** fetch would repeat the request, or fail. */
const HIDDEN_STATUSES = [407, 421];
const ADDED_BY_FETCH = /^(accept|accept-encoding|accept-language|user-agent|sec-fetch-mode|pragma|cache-control)$/i;

const globalDispatcher = (version: number): Dispatcher =>
  Reflect.get(globalThis, Symbol.for(`undici.globalDispatcher.${version}`));

const isCoding = ([name]: readonly [string, unknown]): boolean => name.toLowerCase() === 'content-encoding';

function pairsOf(raw: readonly (Buffer | string)[]): HeaderPair[] {
  const texts = raw.map((part) => part.toString('latin1'));
  return texts.flatMap((name, at): HeaderPair[] => (at % 2 === 0 ? [[name, texts[at + 1]]] : []));
}

/** A copy of fetch's handler that reports the real head, and shows fetch one that it will leave alone. */
function observed(handler: Handler, report: (status: number, headers: HeaderPair[]) => void): Handler {
  const shown = (status: number, headers: HeaderPair[]): number => {
    if (status >= 200) report(status, headers);
    return HIDDEN_STATUSES.includes(status) ? 400 : status;
  };
  const copy = { ...handler };
  const { onHeaders, onResponseStart } = handler;
  if (onHeaders)
    copy.onHeaders = (status, raw, resume, reason): boolean => {
      const headers = pairsOf(raw);
      const kept = raw.filter((_, at) => !isCoding(headers[at >> 1]));
      return onHeaders.call(copy, shown(status, headers), kept, resume, reason);
    };
  else
    copy.onResponseStart = (controller, status, parsed, reason): void => {
      const entries = Object.entries(parsed);
      const { rawHeaders: raw } = controller;
      const headers = pairsOf(
        Array.isArray(raw) ? raw : entries.flatMap(([name, values]) => [values].flat().flatMap((one) => [name, one])),
      );
      const rawHeaders = headers
        .filter((pair) => !isCoding(pair))
        .flatMap((pair) => pair.map((text) => Buffer.from(text, 'latin1')));
      const plain: Controller = {
        rawHeaders,
        resume: () => controller.resume(),
        abort: (why) => controller.abort(why),
      };
      const kept = Object.fromEntries(entries.filter((entry) => !isCoding(entry)));
      onResponseStart?.call(copy, plain, shown(status, headers), kept, reason);
    };
  return copy;
}

/** A connection of its own would go around a proxy or a mock. Those decide for themselves where a name leads. */
function agentFor({ ca, isPublic }: SendExtras, usual: Dispatcher): Dispatcher {
  const Agent = usual.constructor as new (options: object) => Dispatcher;
  const isPlain = /^_?Agent$/.test(Agent.name);
  if (ca !== undefined && !isPlain) throw unsupported("the host's dispatcher cannot check against given certificates");
  if (!isPlain || (ca === undefined && !isPublic)) return usual;
  return new Agent({ connect: isPublic ? { lookup: publicLookup } : { ca } });
}

async function send(url: string, init: RequestInit, extras: SendExtras = {}): Promise<SentResponse> {
  const { ca, bodyOfGet, target } = extras;
  const given = new Headers(init.headers);
  let head: { status: number; headers: HeaderPair[] } | undefined;
  const dispatcher: Omit<Dispatcher, 'close'> = {
    get isMockActive(): boolean | undefined {
      return (globalDispatcher(2) ?? globalDispatcher(1)).isMockActive;
    },
    dispatch(options, handler): boolean {
      const usual = globalDispatcher(handler.onHeaders ? 1 : 2);
      const agent = agentFor(extras, usual);
      const headers = Object.entries(options.headers).flatMap(([name, value]) => {
        const wanted = ADDED_BY_FETCH.test(name) ? given.get(name) : value;
        return wanted === null ? [] : [[name, wanted]];
      });
      // Programs have timeouts of their own.
      const changes = { headers: Object.fromEntries(headers), headersTimeout: 0, bodyTimeout: 0 };
      const free = agent.dispatch(
        { ...options, ...changes, ...(bodyOfGet && { body: bodyOfGet }), ...(target && { path: target }) },
        observed(handler, (status, headers) => {
          head = { status, headers };
        }),
      );
      if (agent !== usual) void agent.close().catch(() => {});
      return free;
    },
  };
  const response = await fetch(url, { ...init, dispatcher } as RequestInit);
  if (head) return Object.defineProperties(response, { status: { value: head.status }, sent: { value: head.headers } });
  if (ca === undefined && !bodyOfGet && !target) return response;
  void response.body?.cancel().catch(() => {});
  throw unsupported(
    'the global fetch has been replaced, and takes no certificates, no body with GET and no .. in a path',
  );
}

export const fetchTraits: FetchTraits = { streamsUploads: true, send, takesExtras: true, revalidation: 'no-cache' };
