import { encodeText } from '../../base/bytes.ts';
import * as is from '../../base/checks.ts';
import { type Data, viewBytes } from '../../base/data.ts';
import { messageOf, SandboxError } from '../../base/errors.ts';
import type { SandboxLink } from '../sandbox-link.ts';
import { HostSocket } from './host-socket.ts';

/** A TCP connection to a server in a sandbox. */
export interface Connection extends AsyncDisposable {
  readonly readable: ReadableStream<Uint8Array>;
  /** Closing it tells the server that no more will come. The server can still answer. */
  readonly writable: WritableStream<Data>;
  /** Hangs up in both directions. */
  close(): void;
}

export function bytesToSend(data: Data): Uint8Array {
  is.check('what is written', data, is.data);
  return typeof data === 'string' ? encodeText(data) : viewBytes(data);
}

export const connectionError = (port: number, cause: unknown): SandboxError =>
  cause instanceof SandboxError
    ? cause
    : new SandboxError('NETWORK', `the connection to port ${port} failed: ${messageOf(cause)}`, { cause });

export async function connectToPort(link: SandboxLink, port: number): Promise<Connection> {
  const socket = await HostSocket.dial(link, port);
  const open = new Set(['reading', 'writing']);
  let hungUp = false;
  const close = (): void => {
    hungUp = true;
    socket.close();
  };
  const finish = (direction: 'reading' | 'writing'): void => {
    if (open.delete(direction) && open.size === 0) close();
  };
  const pull = async (controller: ReadableStreamDefaultController<Uint8Array>): Promise<void> => {
    const bytes = await socket.read().catch((error): undefined => {
      if (hungUp) return;
      close();
      throw connectionError(port, error);
    });
    if (bytes?.length) return controller.enqueue(bytes);
    finish('reading');
    controller.close();
  };
  const write = async (data: Data): Promise<void> => {
    try {
      await socket.write(bytesToSend(data), true);
    } catch (error) {
      // What the server said before it left can still be read.
      finish('writing');
      throw connectionError(port, hungUp ? 'it has been closed' : error);
    }
  };
  const endOutput = (): void => {
    socket.shutDown();
    finish('writing');
  };
  return {
    readable: new ReadableStream<Uint8Array>({ pull, cancel: close }, { highWaterMark: 0 }),
    writable: new WritableStream<Data>({ write, close: endOutput, abort: close }),
    close,
    [Symbol.asyncDispose]: async (): Promise<void> => close(),
  };
}
