import type { Recipe } from '../../driver/recipe.ts';

// Debian follows each release of the data, so no one version is pinned.

export default {
  name: 'tzdata',
  source: { debian: 'tzdata', version: '202' },
  build: [
    'make PACKRATDATA=backzone PACKRATLIST=zone.tab VERSION_DEPS= tzdata.zi',
    'zic -b fat -p America/New_York -d zoneinfo tzdata.zi',
    'cp iso3166.tab zone.tab zone1970.tab zoneinfo',
  ],
  trees: { '/usr/share/zoneinfo': 'zoneinfo' },
} satisfies Recipe;
