const DNS = `Resolver getDefaultResultOrder getServers lookupService resolve resolve4 resolve6 resolveAny
    resolveCaa resolveCname resolveMx resolveNaptr resolveNs resolvePtr resolveSoa resolveSrv
    resolveTxt reverse setDefaultResultOrder setServers`;

/** The functions and classes of Node's modules that are not here. Each throws an error with its name. */
export const LACKING: Readonly<Record<string, string>> = {
  assert: 'CallTracker',
  'assert/strict': 'CallTracker',
  async_hooks: 'AsyncLocalStorage createHook executionAsyncId executionAsyncResource triggerAsyncId',
  buffer: 'resolveObjectURL transcode',
  console: 'context createTask profile profileEnd timeStamp',
  crypto: `Certificate Cipher Cipheriv Decipher Decipheriv DiffieHellman DiffieHellmanGroup ECDH
    KeyObject Sign Verify X509Certificate checkPrime checkPrimeSync createCipheriv
    createDecipheriv createDiffieHellman createDiffieHellmanGroup createECDH createPrivateKey
    createPublicKey createSecretKey createSign createVerify diffieHellman generateKey
    generateKeyPair generateKeyPairSync generateKeySync generatePrime generatePrimeSync
    getCipherInfo getCurves getDiffieHellman privateDecrypt privateEncrypt publicDecrypt
    publicEncrypt secureHeapUsed setEngine setFips sign verify`,
  dns: DNS,
  'dns/promises': DNS,
  events: 'EventEmitterAsyncResource',
  fs: 'Dir FileReadStream FileWriteStream openAsBlob',
  'fs/promises': 'lchmod',
  http: 'setMaxIdleHTTPParsers',
  https: 'Server createServer',
  module: 'SourceMap register runMain syncBuiltinESMExports',
  net: `BlockList SocketAddress getDefaultAutoSelectFamily getDefaultAutoSelectFamilyAttemptTimeout
    setDefaultAutoSelectFamily setDefaultAutoSelectFamilyAttemptTimeout`,
  os: 'getPriority setPriority',
  path: 'matchesGlob',
  'path/win32': 'matchesGlob',
  perf_hooks: `Performance PerformanceEntry PerformanceMark PerformanceMeasure PerformanceObserver
    PerformanceObserverEntryList PerformanceResourceTiming createHistogram monitorEventLoopDelay`,
  process: `assert availableMemory binding constrainedMemory dlopen getActiveResourcesInfo
    hasUncaughtExceptionCaptureCallback initgroups loadEnvFile openStdin resourceUsage
    setSourceMapsEnabled setUncaughtExceptionCaptureCallback setegid seteuid setgid setgroups
    setuid`,
  'readline/promises': 'Readline',
  stream: 'duplexPair',
  'stream/web': 'CompressionStream DecompressionStream',
  timers: 'active enroll unenroll',
  tls: `SecureContext Server TLSSocket checkServerIdentity connect convertALPNProtocols
    createSecureContext createSecurePair createServer getCiphers`,
  util: `MIMEParams MIMEType aborted getSystemErrorMap log transferableAbortController
    transferableAbortSignal`,
  v8: `DefaultDeserializer DefaultSerializer Deserializer GCProfiler Serializer
    cachedDataVersionTag deserialize getHeapCodeStatistics getHeapSnapshot
    getHeapSpaceStatistics getHeapStatistics queryObjects serialize setFlagsFromString
    setHeapSnapshotNearHeapLimit stopCoverage takeCoverage writeHeapSnapshot`,
  vm: 'createContext createScript isContext measureMemory runInContext runInNewContext',
  worker_threads: `BroadcastChannel Worker getEnvironmentData markAsUntransferable moveMessagePortToContext
    postMessageToThread receiveMessageOnPort setEnvironmentData`,
  zlib: `BrotliCompress BrotliDecompress brotliCompress brotliCompressSync brotliDecompress
    brotliDecompressSync crc32 createBrotliCompress createBrotliDecompress`,
};
