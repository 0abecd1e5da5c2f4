/** Carries one HTTP response over a MessagePort. */
import { messageOf } from '../base/errors.ts';
import type { Cookie } from './cookies.ts';

export interface ResponseHead {
  readonly url: string;
  readonly redirected: boolean;
  readonly status: number;
  readonly statusText: string;
  readonly headers: [name: string, value: string][];
  /** The cookies that it set, as scripts may know them. */
  readonly cookies: readonly Cookie[];
}

export interface Reply {
  readonly head: ResponseHead;
  readonly body: ReadableStream<Uint8Array> | null;
}

/** The head comes unasked. Each `pull` then gets one chunk or the end, so a slow reader holds the server back. */
type Answer =
  | { readonly kind: 'head'; readonly head: ResponseHead; readonly bodiless: boolean }
  | { readonly kind: 'chunk'; readonly bytes: Uint8Array }
  | { readonly kind: 'end' }
  | { readonly kind: 'failure'; readonly message: string };

type Demand = 'pull' | 'cancel';

/** `controller` is aborted when the exchange is over, and aborting it ends the exchange. */
export async function sendReply(
  line: MessagePort,
  produce: (signal: AbortSignal) => Promise<Reply>,
  controller: AbortController = new AbortController(),
): Promise<ResponseHead | undefined> {
  let reader: ReadableStreamDefaultReader<Uint8Array> | undefined;
  const send = (answer: Answer): void => line.postMessage(answer);
  const finish = (answer: Answer): void => {
    send(answer);
    controller.abort();
  };
  const fail = (error: unknown): void => finish({ kind: 'failure', message: messageOf(error) });
  const pull = async (): Promise<void> => {
    const bytes = (await reader?.read())?.value;
    // A view is posted with its whole buffer, which may hold other data.
    if (bytes) send({ kind: 'chunk', bytes: bytes.slice() });
    else finish({ kind: 'end' });
  };
  controller.signal.addEventListener('abort', () => {
    reader?.cancel().catch(() => {});
    line.close();
  });
  line.onmessage = ({ data }: MessageEvent<Demand>): void =>
    data === 'pull' ? void pull().catch(fail) : controller.abort();
  try {
    const { head, body } = await produce(controller.signal);
    reader = body?.getReader();
    (body ? send : finish)({ kind: 'head', head, bodiless: !body });
    return head;
  } catch (error) {
    fail(error);
    return undefined;
  }
}

/** `ask` hands the port to whoever will call `sendReply`. */
export function receiveReply(ask: (line: MessagePort) => void, signal?: AbortSignal): Promise<Reply> {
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
        if (answer.bodiless) hangUp();
        resolve({ head: answer.head, body: answer.bodiless ? null : body });
      }
    };
    ask(port2);
  });
}
