import { readFileSync } from 'node:fs';
import { type PortManifest, Sandbox } from 'hermitsh';
import { expect, test } from 'vitest';

const PROGRAMS = new URL('../../dist/programs/', import.meta.url);

test('a script loads only the programs and files that it uses', async () => {
  const manifests: PortManifest[] = JSON.parse(readFileSync(new URL('manifest.json', PROGRAMS), 'utf8'));
  const loaded: string[] = [];
  const watched = (manifest: PortManifest) => {
    const load = (asset: string) => () => {
      loaded.push(asset);
      return new URL(`${manifest.name}/${asset}`, PROGRAMS);
    };
    return [manifest.name, { manifest, assets: new Proxy({}, { get: (_, asset: string) => load(asset) }) }];
  };
  await using sandbox = await Sandbox.create({ programs: Object.fromEntries(manifests.map(watched)) });

  expect((await sandbox.exec('echo hi')).stdout).toBe('hi\n');
  expect(loaded).toEqual(['bash.wasm']);
  await sandbox.exec('date');
  expect(loaded).toEqual(['bash.wasm', 'coreutils.wasm']);
  await sandbox.exec('TZ=Europe/Paris date');
  expect(loaded.slice(2)).toEqual([expect.stringContaining('zoneinfo')]);
  await sandbox.exec(
    `ls /; printf '%s\\n' /* | sort; [[ a =~ [a-z] ]]; LC_ALL=en_US.UTF-8 date; LC_ALL=en_US.UTF-8 printf "%'d" 1`,
  );
  expect(loaded).toHaveLength(3);
  await sandbox.exec('LC_ALL=en_US.UTF-8 ls /');
  expect(loaded.slice(3)).toEqual([expect.stringContaining('en_US')]);
});
