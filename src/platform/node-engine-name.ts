/** All that bytecode depends on, besides V8's flags. */
export const engineName: string = [process.version, process.versions.v8, process.platform, process.arch].join(' ');
