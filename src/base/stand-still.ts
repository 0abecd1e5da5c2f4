/**
 * The key of an option of `Sandbox.create`, for `hermitsh apply`, and of a method, for our tests. The sandbox keeps its
 * processes, but they do not run. It is not for users, since a call that needs a process would wait for ever.
 */
export const STAND_STILL: unique symbol = Symbol.for('hermitsh.standStill');
