const FORCED: Readonly<Record<string, number>> = { '': 4, 1: 4, true: 4, 2: 8, 3: 24 };

/** How many bits of colour a terminal is taken to have. */
export function colorDepth(env: NodeJS.ProcessEnv = process.env): number {
  if (env.FORCE_COLOR !== undefined) return FORCED[env.FORCE_COLOR] ?? 1;
  if (env.NO_COLOR !== undefined || env.NODE_DISABLE_COLORS !== undefined || env.TERM === 'dumb') return 1;
  if (env.COLORTERM === 'truecolor' || env.COLORTERM === '24bit') return 24;
  return env.TERM?.includes('256') ? 8 : 4;
}
