import type { Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { timingSafeEqual } from 'hono/utils/buffer';
import * as is from '../base/checks.ts';
import { openapi } from './openapi.ts';
import { Refusal } from './refusals.ts';
import { newApp } from './routes.ts';

export const DEFAULT_MAX_TIMEOUT_MS = 600_000;

/** An app that checks the token and the size of the body before any route that is added to it. */
export function guardedApp(token: string, maxBodyBytes = 16 * 1024 * 1024): Hono {
  if (typeof token !== 'string' || !/^[!-~]+$/.test(token))
    is.refuse('the server needs a token, of printable ASCII with no spaces');
  is.check('maxBodyBytes', maxBodyBytes, is.count);
  const app = newApp();
  app.get('/openapi.json', (context) => context.json(openapi));
  app.use(async ({ req }, next) => {
    const given = /^Bearer +(.*)/i.exec(req.header('authorization') ?? '')?.[1] ?? '';
    if (!(await timingSafeEqual(token, given, String)))
      throw new Refusal(401, 'UNAUTHORIZED', 'the token is missing or wrong');
    await next();
  });
  const tooLarge = (): never => {
    throw new Refusal(413, 'LIMIT', `a request's body may have at most ${maxBodyBytes} bytes`);
  };
  const limitBody = bodyLimit({ maxSize: maxBodyBytes, onError: tooLarge });
  app.use((context, next) => {
    // The middleware looks at the body's stream first, which Node's adapter would then have to make.
    const { req } = context;
    const fits = Number(req.header('content-length')) <= maxBodyBytes && !req.header('transfer-encoding');
    return fits ? next() : limitBody(context, next);
  });

  return app;
}
