import { LOST, type SocketAnswer, type SocketDemand } from '../messages.ts';
import type { Link } from './link.ts';

const STATES = { CONNECTING: 0, OPEN: 1, CLOSING: 2, CLOSED: 3 } as const;
const GOING_AWAY = 1001;
const MAX_REASON_BYTES = 123;

const sizeOf = (data: string | Blob): number => (typeof data === 'string' ? new Blob([data]) : data).size;

/** A class like the browser's. `locate` gives the server's HTTP URL for an address. */
export function relayedWebSocket(link: Link, locate: (address: string) => string): unknown {
  class WebSocket extends EventTarget {
    readonly url: string;
    readonly extensions = '';
    protocol = '';
    readyState: number = STATES.CONNECTING;
    binaryType: BinaryType = 'blob';
    bufferedAmount = 0;
    readonly #unsent: number[] = [];
    readonly #line: MessagePort;
    readonly #leave = (): void => this.#demand({ kind: 'close', code: GOING_AWAY });

    constructor(address: string | URL, protocols: string | Iterable<string> = []) {
      super();
      const url = locate(String(address));
      const { port1, port2 } = new MessageChannel();
      this.url = url.replace(/^http/, 'ws');
      this.#line = port1;
      port1.onmessage = ({ data }: MessageEvent<SocketAnswer>): void => this.#hear(data);
      link.tell(
        { kind: 'socket', url, protocols: typeof protocols === 'string' ? [protocols] : [...protocols] },
        port2,
      );
      addEventListener('pagehide', this.#leave);
      for (const type of ['open', 'message', 'error', 'close']) {
        Reflect.set(this, `on${type}`, null);
        this.addEventListener(type, (event) =>
          (Reflect.get(this, `on${type}`) as EventListener | null)?.call(this, event),
        );
      }
    }

    send(given: unknown): void {
      if (this.readyState === STATES.CONNECTING)
        throw new DOMException('the WebSocket is still connecting', 'InvalidStateError');
      const binary = given instanceof Blob || given instanceof ArrayBuffer || ArrayBuffer.isView(given);
      const data = binary ? new Blob([given as BlobPart]) : String(given);
      const size = sizeOf(data);
      this.bufferedAmount += size;
      this.#unsent.push(size);
      if (this.readyState === STATES.OPEN) this.#demand({ kind: 'send', data });
    }

    close(code?: number, reason = ''): void {
      if (code !== undefined && !/^(1000|[34]\d{3})$/.test(String(code)))
        throw new DOMException('the code must be 1000, or from 3000 to 4999', 'InvalidAccessError');
      if (sizeOf(reason) > MAX_REASON_BYTES) throw new DOMException('the reason is too long', 'SyntaxError');
      if (this.readyState >= STATES.CLOSING) return;
      this.readyState = STATES.CLOSING;
      this.#demand({ kind: 'close', code: code && Number(code), reason: String(reason) });
    }

    #demand(demand: SocketDemand): void {
      this.#line.postMessage(demand);
    }

    #hear(answer: SocketAnswer): void {
      if (answer.kind === 'sent') this.bufferedAmount -= this.#unsent.shift() ?? 0;
      else if (answer.kind === 'close') this.#end(answer.code, answer.reason);
      else if (answer.kind === 'message') this.#deliver(answer.data);
      else if (this.readyState === STATES.CONNECTING) {
        link.cookies.add(answer.cookies);
        this.protocol = answer.protocol;
        this.readyState = STATES.OPEN;
        this.dispatchEvent(new Event('open'));
      }
    }

    #deliver(sent: string | Uint8Array): void {
      this.#demand({ kind: 'pull' });
      if (this.readyState !== STATES.OPEN) return;
      const buffer = (sent as Uint8Array<ArrayBuffer>).buffer;
      const data = typeof sent === 'string' ? sent : this.binaryType === 'blob' ? new Blob([buffer]) : buffer;
      this.dispatchEvent(new MessageEvent('message', { data, origin: new URL(this.url).origin }));
    }

    #end(code: number, reason: string): void {
      const wasClean = code !== LOST;
      this.readyState = STATES.CLOSED;
      this.#line.close();
      removeEventListener('pagehide', this.#leave);
      if (!wasClean) {
        console.error(`The WebSocket to ${this.url} failed: ${reason}`);
        this.dispatchEvent(new Event('error'));
      }
      this.dispatchEvent(new CloseEvent('close', { code, reason: wasClean ? reason : '', wasClean }));
    }
  }
  Object.assign(WebSocket.prototype, STATES);
  return Object.assign(WebSocket, STATES);
}
