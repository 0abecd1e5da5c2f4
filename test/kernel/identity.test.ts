import fc from 'fast-check';
import type { SandboxOptions } from 'hermitsh';
import { beforeAll, describe, expect, test } from 'vitest';
import { FUZZ_TIMEOUT, fuzzSettings } from '../support/fuzz.ts';
import { isRoot } from '../support/native.ts';
import { onLinux, onOurKernel } from '../support/oracle.ts';
import { buildProbe } from '../support/probes.ts';

const id = fc.constantFrom(0, 1, 2, 4_000_000_000);
const idOrKeep = fc.oneof(id, fc.constant(-1));
const none = fc.constant(0);
const call = (names: string, ...values: fc.Arbitrary<unknown>[]) =>
  fc.tuple(fc.constantFrom(...names.split(' ')), ...[...values, none, none].slice(0, 3)).map((all) => all.join(' '));

const changeOfIds = fc.oneof(
  call('setuid setgid', idOrKeep),
  call('seteuid setegid', id),
  call('setreuid setregid setresuid setresgid', idOrKeep, idOrKeep, idOrKeep),
  call('setgroups', fc.nat(2), id, id),
  call('kill', fc.nat(3)),
);

const path = fc.constantFrom('f', 'g', 'd', 'e', 'd/f', 'd/g', 'e/f', 'd/d');
const mode = fc.oneof(fc.nat(0o7777), fc.constantFrom(0o777, 0o1777, 0o2777, 0o6775, 0o6666));
const useOfFiles = fc.oneof(
  call('create mkdir chmod', path, mode),
  call('chown', path, idOrKeep, idOrKeep),
  call('open', path, fc.nat(2)),
  call('access', path, fc.nat(7), fc.nat(1)),
  call('touch append remove', path, fc.nat(1)),
  call('rename', path, path),
);

const becoming = fc
  .tuple(call('setgroups', fc.nat(2), id, id), call('setresgid', id, id, id), call('setresuid', id, id, id))
  .map((calls) => calls.join(' '));
const line = (start: fc.Arbitrary<string>, next: fc.Arbitrary<string>) =>
  fc.tuple(start, fc.array(next, { minLength: 3, maxLength: 8 })).map(([first, rest]) => [first, ...rest].join(' '));

const useOfProgram = fc.oneof(
  call('run', fc.constant('./program')),
  call('chmod', fc.constant('program'), fc.constantFrom(0o755, 0o4755, 0o2755, 0o6755, 0o2745, 0o4750, 0o644, 0o4701)),
  call('chown', fc.constant('program'), idOrKeep, idOrKeep),
);

const SCRIPT = `mkdir -m 777 top; chmod 755 .; cd top; mkdir -m 1777 d; mkdir -m 2777 e; touch f d/f
  cp "$(command -v identity-calls)" program; identity-calls; find . -printf '%p %m %U %G\\n' | sort`;

// Only root can ask Linux what root may do.
describe.runIf(isRoot)('as on Linux', () => {
  let probe: SandboxOptions;
  beforeAll(async () => {
    probe = await buildProbe(new URL('identity-calls.c', import.meta.url));
  });

  test.each([
    ['ids change, and guard other processes', line(fc.oneof(becoming, changeOfIds), changeOfIds)],
    ['files are guarded, owned and stripped of their bits', line(becoming, useOfFiles)],
    ['set-user-ID and set-group-ID programs run', line(becoming, useOfProgram)],
  ])('%s', { timeout: FUZZ_TIMEOUT }, async (_, lines) => {
    const property = fc.asyncProperty(fc.array(lines, { minLength: 40, maxLength: 60 }), async (all) => {
      const given = { script: SCRIPT, stdin: `${all.join('\n')}\n`, user: 'root' as const };
      const native = onLinux(given);
      expect(native.stdout.match(/^ids /gm)?.length).toBeGreaterThanOrEqual(all.length);
      expect(await onOurKernel(given, probe)).toEqual(native);
    });
    await fc.assert(property, { ...fuzzSettings(8), endOnFailure: true });
  });
});
