const { serialize, deserialize }: Loose = require('@ungap/structured-clone');

export function structuredClone(value: unknown): unknown {
  try {
    return deserialize(serialize(value));
  } catch (error) {
    throw error instanceof TypeError ? new DOMException(error.message, 'DataCloneError') : error;
  }
}
