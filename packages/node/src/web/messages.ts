import EventEmitter from 'node:events';

const peers = new WeakMap<MessagePort, MessagePort>();

/** Both ends are in this process, as there are no threads. */
export class MessagePort extends EventEmitter {
  onmessage: Callback | null = null;
  readonly #webListeners = new Set<Callback>();

  postMessage(value: unknown): void {
    const peer = peers.get(this);
    const data = structuredClone(value);
    if (!peer) return;
    setImmediate((): void => {
      peer.emit('message', data);
      for (const listener of [peer.onmessage, ...peer.#webListeners])
        listener?.({ data, type: 'message', target: peer });
    });
  }

  addEventListener(type: string, listener: Callback): void {
    if (type === 'message') this.#webListeners.add(listener);
  }

  removeEventListener(_: string, listener: Callback): void {
    this.#webListeners.delete(listener);
  }

  close(): void {
    for (const port of [peers.get(this), this])
      if (port && peers.delete(port)) setImmediate((): boolean => port.emit('close'));
  }

  start(): void {}
  ref(): void {}
  unref(): void {}
}

export class MessageChannel {
  readonly port1 = new MessagePort();
  readonly port2 = new MessagePort();

  constructor() {
    peers.set(this.port1, this.port2).set(this.port2, this.port1);
  }
}
