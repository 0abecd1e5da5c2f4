/** Node's modules that are not here. Loading one throws. */
export const ABSENT: readonly string[] =
  'cluster dgram domain http2 inspector inspector/promises repl trace_events wasi'.split(' ');

/** These are found only with `node:` before them. */
export const PREFIXED: readonly string[] = ['test', 'test/reporters', 'sea', 'sqlite'];

export const BUILTINS: readonly string[] = [
  ...`assert assert/strict async_hooks buffer child_process console constants crypto diagnostics_channel dns dns/promises
    events fs fs/promises http https module net os path path/posix path/win32 perf_hooks process punycode querystring
    readline readline/promises stream stream/consumers stream/promises stream/web string_decoder timers timers/promises
    tls tty url util util/types v8 vm worker_threads zlib`.split(/\s+/),
  ...ABSENT,
];
