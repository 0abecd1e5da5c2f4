export const inspector = (): Loose => require('./inspect.ts').default;

function isPlain(value: unknown, colors: boolean): boolean {
  return typeof value === 'string' || (!colors && typeof value === 'number' && !Object.is(value, -0));
}

/** Strings and numbers, the commonest case, do without loading `inspect`. */
export function formatWithOptions(options: { colors?: boolean }, ...args: unknown[]): string {
  const hasPattern = args.length > 1 && typeof args[0] === 'string' && args[0].includes('%');
  if (!hasPattern && args.every((value: unknown): boolean => isPlain(value, Boolean(options.colors))))
    return args.join(' ');
  return inspector().formatWithOptions(options, ...args);
}
