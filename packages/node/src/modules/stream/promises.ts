export default require('node:stream').promises;
