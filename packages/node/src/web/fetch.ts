// undici is what Node's own `fetch` is made of.

export const { fetch }: Loose = require('node-undici/lib/web/fetch/index.js');
export const { Headers }: Loose = require('node-undici/lib/web/fetch/headers.js');
export const { Request }: Loose = require('node-undici/lib/web/fetch/request.js');
export const { Response }: Loose = require('node-undici/lib/web/fetch/response.js');
export const { FormData }: Loose = require('node-undici/lib/web/fetch/formdata.js');
