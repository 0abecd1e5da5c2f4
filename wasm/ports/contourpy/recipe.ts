import { extension, importable } from '../python-data/extension.ts';

export default extension({
  name: 'contourpy',
  source: { debian: 'contourpy', version: '1.0.7' },
  packages: ['pybind11-dev', 'python3-pybind11'],
  cflags: ['-Os'],
  before: [
    importable('python3-pybind11'),
    // numpy's `long` is C's `long long` here, which pybind11 must be told.
    'cp -r "$PACKAGES"/pybind11-dev/usr/include headers; export CPPFLAGS=-Iheaders',
    "sed -Ei '/platform_lookup</s/long,/long long,/' headers/pybind11/numpy.h",
  ],
});
