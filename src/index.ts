/// <reference lib="esnext.disposable" preserve="true" />

export type { Dirent, Stats } from './api/files/file-types.ts';
export type { SandboxFiles } from './api/files/files.ts';
export type { FileContent, InitialFiles } from './api/files/initial-files.ts';
export type { SandboxOptions } from './api/options.ts';
export type { OutputTerminal } from './api/run/capture.ts';
export type { Command, CommandContext } from './api/run/command-run.ts';
export type { Execution, ExitStatus, InputWriter, SpawnOptions } from './api/run/execution.ts';
export type { OutputReader } from './api/run/output-reader.ts';
export type { ExecOptions } from './api/run/script-call.ts';
export type { Session, SessionExecOptions, SessionResult } from './api/run/session.ts';
export type { Shell, ShellExit, ShellOptions, ShellTerminal } from './api/run/shell.ts';
export { Runtime, type RuntimeOptions, type RuntimeStatus } from './api/runtime.ts';
export { type PathsOption, Sandbox } from './api/sandbox.ts';
export type { Data, DataStream } from './base/data.ts';
export { type ExecResult, SandboxError, type SandboxErrorCode } from './base/errors.ts';
export type { ChangeListener } from './host/change-feed.ts';
export type { MountOptions } from './host/mounts/mount-table.ts';
export type { MountChange } from './host/mounts/review.ts';
export type { NetworkOptions, NetworkRequestInit } from './host/network/policy.ts';
export type { SnapshotOptions } from './host/snapshots.ts';
export type { Store } from './host/store.ts';
export type { Asset, Limits, ProgramPackage } from './platform/types.ts';
export type { Preview, PreviewOptions } from './preview/preview.ts';
export type { PortManifest } from './programs/manifest.ts';
export { prepareProgram } from './programs/plain-programs.ts';
export type { PreloadOptions, PreloadProgress } from './programs/preload.ts';
