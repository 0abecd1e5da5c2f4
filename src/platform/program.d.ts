import type { ProgramPackage } from 'hermitsh';

/** Give it to the `programs` option. */
declare const programs: ProgramPackage;
export default programs;
