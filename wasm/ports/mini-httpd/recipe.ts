import { inBin, type Recipe } from '../../driver/recipe.ts';

export default {
  name: 'mini-httpd',
  source: { debian: 'mini-httpd', version: '1.30' },
  patches: ['0001-do-without-sendfile.patch', '0002-answer-posts-to-cgi.patch', '0003-listen-on-both-families.patch'],
  cflags: ['-Oz', '-Dlinux', '-D_GNU_SOURCE'],
  build: [
    // Browsers refuse modules that come with another type.
    String.raw`printf 'mjs\ttext/javascript\njson\tapplication/json\nwasm\tapplication/wasm\n' >>mime_types.txt`,
    'make mime_encodings.h mime_types.h',
    '$CC -o mini_httpd mini_httpd.c match.c tdate_parse.c',
  ],
  looseFunctionPointers: true,
  programs: inBin('mini_httpd', 'mini_httpd'),
} satisfies Recipe;
