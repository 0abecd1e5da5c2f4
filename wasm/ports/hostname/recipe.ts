import { inBin, type Recipe } from '../../driver/recipe.ts';

export default {
  name: 'hostname',
  source: { debian: 'hostname', version: '3.23' },
  build: ['$CC -D_GNU_SOURCE hostname.c -o hostname'],
  programs: inBin('hostname dnsdomainname', 'hostname'),
} satisfies Recipe;
