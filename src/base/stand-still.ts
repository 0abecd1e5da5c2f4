/**
 * A key in the options of `Sandbox.create`, for `hermitsh apply`: the processes of the store are kept, but do not run. It is
 * not for users, since a call that needs a process would wait for ever.
 */
export const STAND_STILL: unique symbol = Symbol.for('hermitsh.standStill');
