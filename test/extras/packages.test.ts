import { expect, test } from 'vitest';
import { EXTRAS } from '../../scripts/extras.ts';
import { expectTrueLicence } from '../package/licence.ts';
import { onOurKernel } from '../support/oracle.ts';

test.each(EXTRAS)('@hermitsh/%s states its licences', (name) => void expectTrueLicence(`packages/${name}`));

test.each(['perl', 'toolbox'])('apt-get finds @hermitsh/%s', async (name) => {
  const programs = { [name]: (await import(`../../packages/${name}/dist/index.js`)).default };
  const script = `apt-get -qq install ${{ perl: 'perl', toolbox: 'cpio fd-find iproute2 libxml2-utils lsof net-tools openssl rsync tmux vim' }[name]}`;
  expect(await onOurKernel({ script })).toMatchObject({
    stderr: expect.stringContaining(`@hermitsh/${name},`),
    exitCode: 100,
  });
  expect((await onOurKernel({ script }, { programs })).exitCode).toBe(0);
});
