import { fromFolder, inBin } from '../../driver/recipe.ts';
import { compile, copyBundled, DIST_PACKAGES } from './trees.ts';

// pip, pytest, requests, PyYAML and yq, with what they need. They are pure Python, so Debian's packages are their source.

/** The file of pip's that we patch. */
const PATCHED = 'pip/_internal/resolution/resolvelib/factory.py';
const WHEELS = '/usr/share/python-wheels';

const LIBRARIES = `argcomplete attr certifi chardet idna iniconfig packaging pip pkg-resources pluggy pytest requests
  setuptools six toml urllib3 wheel xmltodict yaml`.replace(/\S+/g, 'python3-$&');
const PACKAGES = `${LIBRARIES} yq`.split(/\s+/);

/** Each is loaded when first entered. Every start of Python loads what is left. */
const FOLDERS = `_pytest argcomplete attr certifi chardet idna packaging pip pkg_resources pluggy requests setuptools
  toml urllib3 wheel yaml yq`.split(/\s+/);
const COMMANDS = 'pip pytest tomlq xq-python yq';

export const bundled = {
  packages: [...PACKAGES, 'python3-pip-whl', 'python3-setuptools-whl'],
  tools: ['zip'],
  prepare: [`install -Dm644 "$PACKAGES"/python3-pip${DIST_PACKAGES}/${PATCHED} ${PATCHED}`],
  build: [
    `echo ${PACKAGES.join(' ')} >BUNDLED; mkdir -p trees/dist-packages trees/wheels bin`,
    // For apt-get and dpkg.
    `for name in $(cat BUNDLED); do
      dpkg-deb -W --showformat='\${source:Package}\\t\${source:Version}\\n' "$PACKAGES/$name.deb"
    done | sort -u >python-sources`,
    copyBundled('trees/dist-packages'),
    `cp ${PATCHED} trees/dist-packages/${PATCHED}`,
    compile('trees/dist-packages', DIST_PACKAGES),
    `cd trees/dist-packages; for name in ${FOLDERS.join(' ')}; do mv $name ../dist-$name; done`,
    `cp "$PACKAGES"/*${WHEELS}/*.whl trees/wheels; for name in ${COMMANDS}; do cp "$PACKAGES"/*/usr/bin/$name bin; done`,
    // The pip that an environment gets.
    `touch -d 2020-01-01 ${PATCHED}; zip -qX trees/wheels/pip-*.whl ${PATCHED}`,
  ],
  wheels: WHEELS,
  files: { ...fromFolder('bin', COMMANDS), '/usr/share/hermitsh/python-sources': 'python-sources' },
  links: { ...inBin('pip3 pip3.11', 'pip'), ...inBin('py.test pytest-3', 'pytest') },
  trees: {
    [WHEELS]: 'trees/wheels',
    [DIST_PACKAGES]: 'trees/dist-packages',
    ...Object.fromEntries(FOLDERS.map((name: string): string[] => [`${DIST_PACKAGES}/${name}`, `trees/dist-${name}`])),
  },
};
