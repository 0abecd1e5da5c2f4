import { CookieJar } from '../cookies.ts';
import { Items } from '../items.ts';
import {
  type FrameMessage,
  GREETING,
  portOf,
  type StorageChange,
  type StorageName,
  type Welcome,
} from '../messages.ts';
import { type Reply, receiveReply } from '../replies.ts';

/** A frame's line to the embedding page, with copies of what its scripts expect to read without waiting. */
export class Link {
  readonly cookies = new CookieJar();
  readonly storage: Readonly<Record<StorageName, Items>>;
  readonly port: number;

  static open(): Promise<Link> {
    const { port1: line, port2 } = new MessageChannel();
    parent.parent.postMessage(GREETING, '*', [port2]);
    return new Promise((resolve) => {
      line.onmessage = ({ data }: MessageEvent<Welcome>): void => resolve(new Link(line, data));
    });
  }

  private constructor(
    readonly line: MessagePort,
    readonly welcome: Welcome,
  ) {
    const { url, cookies, storage } = welcome;
    this.port = portOf(new URL(url));
    this.cookies.add(cookies);
    this.storage = { localStorage: new Items(storage.localStorage), sessionStorage: new Items(storage.sessionStorage) };
  }

  tell(message: FrameMessage, ...ports: MessagePort[]): void {
    this.line.postMessage(message, ports);
  }

  setCookie(text: string, path: string): void {
    if (this.cookies.set(text, path, 'script')) this.tell({ kind: 'cookie', text, path });
  }

  /** False if there is no room. */
  store(name: StorageName, change: StorageChange): boolean {
    const stored = this.storage[name].apply(change);
    if (stored) this.tell({ kind: 'storage', name, change });
    return stored;
  }
}

/** Not a method, so that the reply belongs to the caller's window, which may not be the link's. */
export async function ask(link: Link, message: FrameMessage, signal?: AbortSignal): Promise<Reply> {
  const reply = await receiveReply((port) => link.tell(message, port), signal);
  link.cookies.add(reply.head.cookies);
  return reply;
}

export function toResponse({ head, body }: Reply): Response {
  const own = { url: { value: head.url }, redirected: { value: head.redirected } };
  return Object.defineProperties(new Response(body, head), own);
}
