type Source = AsyncIterable<Uint8Array | string>;

async function buffer(source: Source): Promise<Buffer<ArrayBuffer>> {
  const chunks: Uint8Array[] = [];
  for await (const chunk of source) chunks.push(typeof chunk === 'string' ? Buffer.from(chunk) : chunk);
  return Buffer.concat(chunks);
}

const text = async (source: Source): Promise<string> => (await buffer(source)).toString();

export default {
  buffer,
  text,
  json: async (source: Source): Promise<unknown> => JSON.parse(await text(source)),
  arrayBuffer: async (source: Source): Promise<ArrayBuffer> => new Uint8Array(await buffer(source)).buffer,
  blob: async (source: Source): Promise<Blob> => new Blob([await buffer(source)]),
};
