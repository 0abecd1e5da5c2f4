/** Gives each request on the preview's origin to the bridge whose page made it. It may be stopped at any time. */
import bridgeMarkup from 'hermitsh:preview-bridge';
import { plainRequest, type RelayedRequest } from '../messages.ts';
import { receiveReply } from '../replies.ts';
import { BRIDGE_GLOBAL, BRIDGE_PATH, OWN_PATHS, TICKET_PATH, type WorkerMessage } from './names.ts';

/** TypeScript cannot load its worker types beside the DOM's. */
interface Client {
  readonly id: string;
  readonly url: string;
  readonly frameType: string;
  postMessage(message: WorkerMessage, ports: MessagePort[]): void;
}
interface FetchEvent {
  readonly request: Request;
  readonly clientId: string;
  readonly resultingClientId: string;
  respondWith(response: Promise<Response>): void;
}
declare const self: {
  readonly clients: { get(id: string): Promise<Client | undefined>; matchAll(options: object): Promise<Client[]> };
  skipWaiting(): Promise<void>;
  addEventListener(type: 'install' | 'fetch' | 'message', listener: (event: FetchEvent) => void): void;
};

/** A bridge in a frozen tab never answers. */
const ANSWER_MS = 5000;
const TICKET_MS = 60_000;

/** The id of the bridge, by the id of each client that it is known to own. */
const owners = new Map<string, string>();
/** Navigations that wait for their frame to say whose it is, by ticket. */
const held = new Map<string, RelayedRequest>();

const isBridge = (url: string): boolean => [BRIDGE_PATH, OWN_PATHS].includes(new URL(url).pathname);
const html = (text: string): Response => new Response(text, { headers: { 'content-type': 'text/html;charset=utf-8' } });

async function ownerOf(id: string | undefined, bridges: readonly Client[]): Promise<Client | undefined> {
  if (!id) return undefined;
  if (owners.has(id)) return bridges.find((bridge) => bridge.id === owners.get(id));
  const claim = (bridge: Client): Promise<Client> =>
    new Promise((resolve, reject) => {
      const { port1, port2 } = new MessageChannel();
      port1.onmessage = ({ data }: MessageEvent<boolean>): void => (data ? resolve(bridge) : reject());
      bridge.postMessage({ kind: 'owns', id }, [port2]);
      setTimeout(reject, ANSWER_MS);
    });
  const owner = await Promise.any(bridges.map(claim)).catch(() => undefined);
  if (owner) owners.set(id, owner.id);
  return owner;
}

async function forward(bridge: Client, event: FetchEvent, request: RelayedRequest): Promise<Response> {
  const { resultingClientId: id, request: original } = event;
  if (id) owners.set(id, bridge.id);
  const message: WorkerMessage = { kind: 'fetch', request, destination: original.destination, id };
  const { head, body } = await receiveReply((port) => bridge.postMessage(message, [port]), original.signal);
  return new Response(body, head);
}

async function withReferrer(request: Request): Promise<RelayedRequest> {
  const plain = await plainRequest(request);
  const shown = request.referrer.startsWith('http') && !request.referrer.includes(OWN_PATHS);
  return shown ? { ...plain, headers: [...plain.headers, ['referer', request.referrer]] } : plain;
}

/**
 * A navigation does not say which frame it is in. So the frame gets a page that gives a ticket to its bridge and starts
 * the navigation again, with the ticket as the referrer.
 */
function askFrame(request: RelayedRequest): Response {
  const ticket = crypto.randomUUID();
  held.set(ticket, request);
  setTimeout(() => held.delete(ticket), TICKET_MS);
  return html(`<!doctype html><script>
    let frame = parent;
    while (!frame.${BRIDGE_GLOBAL} && frame !== top) frame = frame.parent;
    frame.${BRIDGE_GLOBAL}.admit('${ticket}', history.state);
    const url = location.href;
    history.replaceState(null, '', '${TICKET_PATH}${ticket}');
    location.replace(url);
  </script>`);
}

async function navigate(event: FetchEvent, bridges: readonly Client[]): Promise<Response> {
  const request = await withReferrer(event.request);
  const ticket = event.request.referrer.split(TICKET_PATH)[1];
  const bridge = bridges.length === 1 && !ticket ? bridges[0] : await ownerOf(ticket, bridges);
  if (!bridge) return askFrame(request);
  const response = await forward(bridge, event, { ...(held.get(ticket) ?? request), url: request.url });
  // After these, the browser would repeat its own request, which is only a GET.
  if (![307, 308].includes(response.status)) held.delete(ticket);
  return response;
}

async function respond(event: FetchEvent): Promise<Response> {
  const { request, clientId } = event;
  const bridges = (await self.clients.matchAll({ includeUncontrolled: true })).filter(({ url }) => isBridge(url));
  if (request.mode === 'navigate') return bridges.length > 0 ? navigate(event, bridges) : fetch(request);
  let bridge = await ownerOf(clientId, bridges);
  if (!bridge) {
    const client = await self.clients.get(clientId);
    if (client?.frameType === 'top-level') return fetch(request);
    // A frame or a worker that a script made has come through no bridge.
    if (bridges.length === 1 && /^(about|blob):/.test(client?.url ?? '')) bridge = bridges[0];
  }
  return bridge ? forward(bridge, event, await withReferrer(request)) : Response.error();
}

self.addEventListener('install', () => void self.skipWaiting());
// A bridge's messages keep the worker running, and mean nothing else.
self.addEventListener('message', () => {});
self.addEventListener('fetch', (event) => {
  const { request } = event;
  if (request.destination === 'document') return;
  const wantsBridge = request.mode === 'navigate' && isBridge(request.url);
  const answer = wantsBridge ? fetch(request).catch(() => html(bridgeMarkup)) : respond(event);
  event.respondWith(answer);
});
