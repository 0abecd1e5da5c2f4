import { SandboxError } from 'hermitsh';

/** Waits for the import of an optional peer, and says how to get it if it is not installed. */
export function peer<Module>(name: string, loading: Promise<Module>): Promise<Module> {
  return loading.catch((cause: Error & { code?: string }) => {
    if (cause.code !== 'ERR_MODULE_NOT_FOUND') throw cause;
    throw new SandboxError('NOT_FOUND', `this needs the package ${name}; install it with: npm install ${name}`, {
      cause,
    });
  });
}
