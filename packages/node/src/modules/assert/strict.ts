export default require('node:assert').strict;
