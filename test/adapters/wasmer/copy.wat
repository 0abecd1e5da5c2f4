;; Copies standard input to standard output and to the file "out", and then the file "in" to standard error. It exits
;; with the number of its arguments. With none, it sleeps for ever, through a call that only WASIX has.
(module
  (import "wasi_snapshot_preview1" "args_sizes_get" (func $args_sizes (param i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "fd_read" (func $read (param i32 i32 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "fd_write" (func $write (param i32 i32 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "path_open" (func $path_open (param i32 i32 i32 i32 i32 i64 i64 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
  (import "wasix_32v1" "thread_sleep" (func $sleep (param i64) (result i32)))
  (memory (export "memory") 1)
  (data (i32.const 100) "/workspace/in")
  (data (i32.const 120) "/workspace/out")

  (func $open (param $path i32) (param $length i32) (param $flags i32) (result i32)
    (drop (call $path_open (i32.const 3) (i32.const 0) (local.get $path) (local.get $length) (local.get $flags)
      (i64.const 0x46) (i64.const 0) (i32.const 0) (i32.const 16)))
    (i32.load (i32.const 16)))

  (func $copy (param $from i32) (param $to i32) (param $also i32)
    (i32.store (i32.const 0) (i32.const 1024))
    (loop $more
      (i32.store (i32.const 4) (i32.const 4096))
      (if (call $read (local.get $from) (i32.const 0) (i32.const 1) (i32.const 4)) (then (return)))
      (if (i32.eqz (i32.load (i32.const 4))) (then (return)))
      (drop (call $write (local.get $to) (i32.const 0) (i32.const 1) (i32.const 8)))
      (if (local.get $also) (then (drop (call $write (local.get $also) (i32.const 0) (i32.const 1) (i32.const 8)))))
      (br $more)))

  (func (export "_start")
    (drop (call $args_sizes (i32.const 20) (i32.const 24)))
    (call $copy (i32.const 0) (i32.const 1) (call $open (i32.const 120) (i32.const 14) (i32.const 1)))
    (call $copy (call $open (i32.const 100) (i32.const 13) (i32.const 0)) (i32.const 2) (i32.const 0))
    (loop $forever
      (if (i32.eq (i32.load (i32.const 20)) (i32.const 1))
        (then (drop (call $sleep (i64.const 50000000))) (br $forever))))
    (call $exit (i32.sub (i32.load (i32.const 20)) (i32.const 1)))))
