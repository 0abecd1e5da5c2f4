/** A Worker with only sed imported. */
import { DurableObject } from 'cloudflare:workers';
import { Sandbox } from 'hermitsh';
import sed from 'hermitsh/programs/sed';

async function run(sandbox: Sandbox, request: Request) {
  const { script, command, ...options } = await request.json();
  const outcome = command ? sandbox.spawn(command) : sandbox.exec(script, options);
  return Response.json(await outcome.catch(({ code, message }) => ({ code, message })));
}

const create = () => Sandbox.create({ programs: { sed } });
let kept: Sandbox | undefined;

export class Keeper extends DurableObject {
  #sandbox = create();

  async fetch(request: Request) {
    return run(await this.#sandbox, request);
  }
}

export default {
  async fetch(request: Request, env) {
    const [, route, name] = new URL(request.url).pathname.split('/');
    if (route === 'object') return env.KEEPER.getByName(name).fetch(request);
    if (route === 'abandoned') return run(await create(), request);
    if (route === 'global') {
      kept ??= await create();
      return run(kept, request);
    }
    await using sandbox = await create();
    return await run(sandbox, request);
  },
};
