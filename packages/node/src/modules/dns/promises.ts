export default require('node:dns').promises;
