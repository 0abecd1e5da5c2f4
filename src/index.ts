/// <reference lib="esnext.disposable" preserve="true" />
export type { PortManifest } from './abi/manifest.ts';
export type { Asset, Limits, ProgramPackage } from './platform/types.ts';
export type { OutputTerminal } from './sandbox/capture.ts';
export type { ChangeListener } from './sandbox/change-feed.ts';
export type { Data, DataStream } from './sandbox/data.ts';
export { type ExecResult, SandboxError, type SandboxErrorCode } from './sandbox/errors.ts';
export type { Execution, ExitStatus, InputWriter, SpawnOptions } from './sandbox/execution.ts';
export type { Dirent, Stats } from './sandbox/file-types.ts';
export type { SandboxFiles } from './sandbox/files.ts';
export type { FileContent, InitialFiles } from './sandbox/initial-files.ts';
export type { SandboxOptions } from './sandbox/options.ts';
export type { OutputReader } from './sandbox/output-reader.ts';
export { Runtime, type RuntimeOptions, type RuntimeStatus } from './sandbox/runtime.ts';
export { Sandbox } from './sandbox/sandbox.ts';
export type { ExecOptions } from './sandbox/script-call.ts';
export type { Session, SessionResult } from './sandbox/session.ts';
export type { Shell, ShellExit, ShellOptions, ShellTerminal } from './sandbox/shell.ts';
export type { Store } from './sandbox/store.ts';
