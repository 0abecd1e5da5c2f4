import type { Rule } from '../../base/checks.ts';

/** Browsers allow service workers on no others. */
const WILDCARD = /^(https:\/\/\*\.[^\s*/\\?#@;'"]+|http:\/\/\*\.([\w-]+\.)*localhost(:\d+)?)\/?$/i;

/** A browser keeps storage apart only by origin, so no two sandboxes may have the same. */
export const originRule: Rule = [
  'like https://*.preview.example.com or http://*.localhost:8001, with a * so that sandboxes share no storage, and no path',
  (value) => typeof value === 'string' && WILDCARD.test(value) && URL.canParse(value.replace('*', 'a')),
];
