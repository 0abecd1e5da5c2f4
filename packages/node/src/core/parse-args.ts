export const { parseArgs }: Loose = require('@pkgjs/parseargs');
