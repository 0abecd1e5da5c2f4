import { fromFolder, inBin } from '../../driver/recipe.ts';

// pip, pytest, requests, PyYAML and yq, with what they need. They are pure Python, so Debian's packages are their source.

const DIST_PACKAGES = '/usr/lib/python3/dist-packages';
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
  /** `compile` gives the command that compiles a tree, which will be at that path. */
  build: (compile: (tree: string, path: string) => string): string[] => [
    `echo ${PACKAGES.join(' ')} >BUNDLED; mkdir -p trees/dist-packages trees/wheels bin`,
    // For apt-get and dpkg.
    `for name in $(cat BUNDLED); do
      dpkg-deb -W --showformat='\${source:Package}\\t\${source:Version}\\n' "$PACKAGES/$name.deb"
    done | sort -u >python-sources`,
    // The hook would run at every start, and setuptools does the same when it is imported.
    `for name in $(cat BUNDLED); do cp -rL "$PACKAGES/$name"${DIST_PACKAGES}/. trees/dist-packages; done
    find trees/dist-packages -regex '.*[.]\\(so\\|exe\\|pth\\)' -delete`,
    compile('trees/dist-packages', DIST_PACKAGES),
    `cd trees/dist-packages; for name in ${FOLDERS.join(' ')}; do mv $name ../dist-$name; done`,
    `cp "$PACKAGES"/*${WHEELS}/*.whl trees/wheels; for name in ${COMMANDS}; do cp "$PACKAGES"/*/usr/bin/$name bin; done`,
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
