import {
  type Answer,
  type Demand,
  type FrameMessage,
  GREETING,
  isOnPort,
  portOf,
  type RelayedRequest,
} from '../messages.ts';

const BODILESS_STATUSES = [204, 205, 304];

const { port1: line, port2: farEnd } = new MessageChannel();
parent.parent.postMessage(GREETING, '*', [farEnd]);

/** Where the page would be if a browser had loaded it, and what its relative URLs start at. */
export const site = { url: new URL('about:blank'), base: 'about:blank' };

/** The whole URL, if the reference is to the previewed server. */
export function onSite(reference: string, base: string = site.base): string | undefined {
  if (reference.trim() === '' || !URL.canParse(reference, base)) return undefined;
  const url = new URL(reference, base);
  return isOnPort(url, portOf(site.url)) ? url.href : undefined;
}

async function plain(request: Request): Promise<RelayedRequest> {
  const { url, method, headers } = request;
  const body = method === 'GET' || method === 'HEAD' ? undefined : await request.arrayBuffer();
  return { url, method, headers: [...headers], body };
}

function ask(message: FrameMessage, signal?: AbortSignal): Promise<Response> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const { port1: answers, port2 } = new MessageChannel();
    const demand = (what: Demand): void => answers.postMessage(what);
    let chunks!: ReadableStreamDefaultController<Uint8Array>;
    const body = new ReadableStream<Uint8Array>(
      {
        start: (controller) => {
          chunks = controller;
        },
        pull: () => demand('pull'),
        cancel: () => hangUp(),
      },
      { highWaterMark: 0 },
    );
    const hangUp = (): void => {
      demand('cancel');
      answers.onmessage = null;
      answers.close();
    };
    const fail = (error: unknown): void => {
      hangUp();
      chunks.error(error);
      reject(error);
    };
    signal?.addEventListener('abort', () => fail(signal.reason));
    answers.onmessage = ({ data: answer }: MessageEvent<Answer>): void => {
      if (answer.kind === 'chunk') chunks.enqueue(answer.bytes);
      else if (answer.kind === 'failure') fail(new TypeError(answer.message));
      else if (answer.kind === 'end') {
        chunks.close();
        hangUp();
      } else {
        const bodiless = BODILESS_STATUSES.includes(answer.status);
        if (bodiless) hangUp();
        const response = new Response(bodiless ? null : body, answer);
        const { url, redirected } = answer;
        resolve(Object.defineProperties(response, { url: { value: url }, redirected: { value: redirected } }));
      }
    };
    line.postMessage(message, [port2]);
  });
}

export const fetchPage = (): Promise<Response> => ask({ kind: 'page' });

export const relay = async (request: Request): Promise<Response> =>
  ask({ kind: 'fetch', request: await plain(request) }, request.signal);

/** A script, a style sheet, an image or the like. */
export async function fetchResource(url: string): Promise<Response> {
  const response = await relay(new Request(url));
  if (response.ok) return response;
  await response.body?.cancel();
  throw new TypeError(`${url} answered ${response.status}`);
}

export async function navigate(request: Request): Promise<void> {
  line.postMessage({ kind: 'navigate', request: await plain(request) } satisfies FrameMessage);
}
