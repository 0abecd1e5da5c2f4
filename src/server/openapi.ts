import { NDJSON } from './exec.ts';

export const BYTES = 'application/octet-stream';
export const NAME_PATTERN = '^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$';

const text = { type: 'string' };
const whole = { type: 'integer' };
const texts = { type: 'array', items: text };
const env = { type: 'object', additionalProperties: text, description: 'Environment variables.' };

/** The routes accept exactly these. */
export const CREATE_FIELDS = {
  files: {
    type: 'object',
    additionalProperties: { type: ['string', 'null', 'object'] },
    description: 'Path to text, or to null or an object of members for a folder.',
  },
  env,
};

export const EXEC_FIELDS = {
  script: { ...text, description: 'Run by bash -c. Give this or argv.' },
  args: { ...texts, description: 'Quoted and appended to the script.' },
  session: { ...text, description: 'Runs the script in the lasting shell of this name.' },
  keepShell: { type: 'boolean', default: true, description: 'In a session, exit and set -e end only this command.' },
  detachJobs: { type: 'boolean', description: 'Outside a session, does not wait for background jobs.' },
  argv: { ...texts, description: 'A program and its exact arguments.' },
  stdin: text,
  env,
  cwd: text,
  timeoutMs: { type: 'number', exclusiveMinimum: 0, default: 60_000 },
  stripAnsi: { type: 'boolean', default: true, description: 'Streamed output always keeps its escape sequences.' },
};

const object = (properties: object, ...required: string[]): object => ({ type: 'object', properties, required });
const closed = (properties: object): object => ({ type: 'object', properties, additionalProperties: false });
const schema = (name: string): object => ({ $ref: `#/components/schemas/${name}` });
const json = (body: object): object => ({ 'application/json': { schema: body } });
const failure = (description: string): object => ({ description, content: json(schema('Failure')) });

const bytes = { [BYTES]: {} };
const name = { name: 'name', in: 'path', required: true, schema: { ...text, pattern: NAME_PATTERN } };
const path = { name: 'path', in: 'query', required: true, schema: text };
const named = json(object({ name: text }, 'name'));
const unknown = { 404: failure('There is no such sandbox or file.') };
const withBody = { 400: failure('The request is not valid.'), 413: failure('The body is past the limit.') };
const ending = { exitCode: whole, duration: { ...whole, description: 'In milliseconds.' }, cwd: text };
const error = object({ code: text, message: text }, 'code', 'message');

const operation = (operationId: string, summary: string, responses: object, content?: object): object => ({
  operationId,
  summary,
  ...(content && { requestBody: { content } }),
  responses: { ...responses, ...(content && withBody), 401: failure('The token is missing or wrong.') },
});

/** The server's OpenAPI description. */
export const openapi = {
  openapi: '3.1.0',
  info: { title: 'hermitsh', version: '1', description: 'Named sandboxes that run GNU bash.' },
  security: [{ token: [] }],
  paths: {
    '/sandboxes': {
      get: operation('listSandboxes', 'List the sandboxes', {
        200: { description: 'Their names, sorted.', content: json(object({ sandboxes: texts }, 'sandboxes')) },
      }),
    },
    '/sandboxes/{name}': {
      parameters: [name],
      put: operation(
        'createSandbox',
        'Create a sandbox, from files or from a snapshot',
        {
          201: { description: 'It is ready.', content: named },
          409: failure('The name is taken.'),
          422: failure("The files are past the sandbox's limits."),
          429: failure('The server has as many sandboxes as it may.'),
        },
        { ...json(closed(CREATE_FIELDS)), ...bytes },
      ),
      get: operation('getSandbox', 'Look for a sandbox', {
        200: { description: 'It exists.', content: named },
        ...unknown,
      }),
      delete: operation('removeSandbox', 'Remove a sandbox', { 204: { description: 'It is gone.' }, ...unknown }),
    },
    '/sandboxes/{name}/exec': {
      parameters: [name],
      post: operation(
        'exec',
        'Run a script or a program',
        {
          200: {
            description: `The result, whatever the exit code. With Accept: ${NDJSON}, one Event a line.`,
            content: { ...json(schema('Result')), [NDJSON]: { schema: schema('Event') } },
          },
          ...unknown,
          410: failure('The sandbox was removed during the run, or the session has lost its shell and nothing ran.'),
          422: failure('The run was cut short by its timeout or a limit.'),
          500: failure('The sandbox crashed, or its files could not be stored.'),
        },
        json(closed(EXEC_FIELDS)),
      ),
    },
    '/sandboxes/{name}/snapshot': {
      parameters: [name],
      get: operation('snapshot', 'Take a snapshot', {
        200: { description: 'All its files.', content: bytes },
        ...unknown,
      }),
    },
    '/sandboxes/{name}/file': {
      parameters: [name, path],
      get: operation('readFile', 'Read a file', {
        200: { description: 'Its bytes.', content: bytes },
        400: failure('It is not a regular file that the user may read.'),
        ...unknown,
      }),
      put: operation(
        'writeFile',
        'Write a file, and the folders on the way',
        { 204: { description: 'It is written.' }, ...unknown },
        bytes,
      ),
    },
  },
  components: {
    securitySchemes: { token: { type: 'http', scheme: 'bearer' } },
    schemas: {
      Result: object({ stdout: text, stderr: text, ...ending }, 'stdout', 'stderr', 'exitCode'),
      Event: {
        oneOf: [
          object({ stdout: text }, 'stdout'),
          object({ stderr: text }, 'stderr'),
          object(ending, 'exitCode', 'duration'),
          object({ error }, 'error'),
        ],
      },
      Failure: object({ error, result: schema('Result') }, 'error'),
    },
  },
};
