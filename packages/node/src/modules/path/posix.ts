export default require('node:path');
