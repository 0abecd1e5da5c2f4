export function memoryStore(records: Uint8Array[] = []) {
  const store = {
    records,
    broken: false,
    load: () => store.records,
    append: (record) => store.set([...store.records, record]),
    replace: (record) => store.set([record]),
    async set(next) {
      await new Promise((resolve) => setTimeout(resolve, 1));
      if (store.broken) throw new Error('the disk is full');
      store.records = next;
    },
  };
  return store;
}
