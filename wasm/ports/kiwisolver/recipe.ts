import { extension, importable } from '../python-data/extension.ts';

const VERSION = '1.4.4';

export default extension({
  name: 'kiwisolver',
  source: { debian: 'kiwisolver', version: VERSION },
  tools: ['python3-setuptools-scm'],
  packages: ['python3-cppy'],
  cflags: ['-Os'],
  before: [importable('python3-cppy'), `export SETUPTOOLS_SCM_PRETEND_VERSION=${VERSION}`],
});
