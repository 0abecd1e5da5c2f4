export default require('node-inspect-extracted');
