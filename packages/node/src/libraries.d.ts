/** The C bridge, which every unit is given. */
declare const native: import('./core/native.ts').Native;

/** A value that a script passed in, or that a library without types gave. */
// biome-ignore lint/suspicious/noExplicitAny: Node's functions take many shapes of argument, and check them as they run
type Loose = any;
type Callback = (...args: Loose[]) => unknown;
