export { type ExploreOptions, explore } from './testing/explore.ts';
export { createSandbox } from './testing/guards.ts';
export { toLcov } from './testing/lcov.ts';
export { addCoverage } from './testing/project-coverage.ts';
export { type Stub, type StubCall, stub } from './testing/stub.ts';
