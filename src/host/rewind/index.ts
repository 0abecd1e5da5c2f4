export { Rewind } from './rewind.ts';
export { Since } from './since.ts';
