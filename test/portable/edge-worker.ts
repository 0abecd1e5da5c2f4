/** A Worker whose sandboxes have only sed, except on the route /more. */
import { DurableObject } from 'cloudflare:workers';
import { Runtime, Sandbox } from 'hermitsh';
import gawk from 'hermitsh/programs/gawk';
import jq from 'hermitsh/programs/jq';
import sed from 'hermitsh/programs/sed';

async function run(sandbox: Sandbox, request: Request) {
  const { script, command, ...options } = await request.json();
  const outcome = command ? sandbox.spawn(command) : sandbox.exec(script, options);
  return Response.json(await outcome.catch(({ code, message }) => ({ code, message })));
}

const create = () => Sandbox.create({ programs: { sed } });
const counted = new Runtime();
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
    if (route === 'count') return Response.json(counted.status().slots[0]?.sandboxes ?? 0);
    if (route === 'counted') {
      await using sandbox = await counted.create();
      if (name === 'idle') await scheduler.wait(1500);
      return await run(sandbox, request);
    }
    await using sandbox = await (route === 'more' ? Sandbox.create({ programs: { sed, gawk, jq } }) : create());
    return await run(sandbox, request);
  },
};
