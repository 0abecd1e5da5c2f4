export default {
  ...require('node:os').constants.errno,
  ...require('node:os').constants.signals,
  ...require('node:fs').constants,
};
