/** With no hooks and no AsyncLocalStorage there is no context to carry, so a resource only makes the call. */
class AsyncResource {
  static bind(action: Callback, _type?: string, self?: unknown): Callback {
    return new AsyncResource().bind(action, self);
  }

  runInAsyncScope(action: Callback, self?: unknown, ...args: unknown[]): unknown {
    return action.apply(self, args);
  }

  bind(action: Callback, self?: unknown): Callback {
    return self === undefined ? action : action.bind(self);
  }

  emitDestroy(): this {
    return this;
  }
}

export default { AsyncResource };
