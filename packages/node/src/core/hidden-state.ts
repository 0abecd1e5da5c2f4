/** What Node's deep comparisons see of an object beyond its enumerable properties, and the library's do not. */
export function hiddenState(value: Loose): unknown[] | undefined {
  if (value instanceof Error) return [value.cause, (value as AggregateError).errors];
  if (value instanceof RegExp) return [value.lastIndex];
  const tag = value[Symbol.toStringTag];
  if (tag === 'URL') return [value.href];
  return tag === 'Blob' || tag === 'File' ? [value.size, value.type] : undefined;
}
