export default require('node:path').win32;
