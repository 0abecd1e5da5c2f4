import { failing } from '../support/oracle.ts';

/** Scripts that must give exactly what native bash and Python give. */
export const python = (source: string) => `python3 - <<'END'\n${source.replace(/^\n/, '')}\nEND`;

export const SCRIPTS = {
  'the cube root of infinity, and the parts of a float': python(`
import math
for x in math.inf, -math.inf, math.nan, -0.0, 8.0, 5e-324, -1.7e308: print(math.cbrt(x), math.frexp(x))`),
  "ctypes's types": python(`
from ctypes import *
import ctypes.util, ctypes.wintypes
class Pair(BigEndianStructure): _fields_ = [("a", c_uint8, 3), ("b", c_int16), ("c", c_double * 2)]
pair, text = Pair(9, -2, (1.5, 2)), create_string_buffer(8)
memset(text, 65, 7); memmove(text, b"xy", 2)
print(bytes(pair), sizeof(pair), Pair.c.offset, string_at(text), wstring_at(create_unicode_buffer("é")))
print(cast(text, POINTER(c_int32))[0], c_int64(1 << 40).value, cast(id(len), py_object).value)
try: CDLL("nonesuch.so")
except OSError: print("refused")`),
  'a long line on a pseudo-terminal, and many random bytes': `python3 -c '
import os, pty
keyboard, terminal = pty.openpty()
os.write(keyboard, b"a\\1b\\22" + b"x" * 5000 + b"\\n")
print(os.read(keyboard, 14), len(os.read(terminal, 9999)), len(set(os.urandom(40_000_000)[-9999:])))'`,
  'threads, with their locks, queues, locals and errors': python(`
import queue, threading, time
from concurrent.futures import ThreadPoolExecutor
with ThreadPoolExecutor(3) as pool: print(list(pool.map(len, ["a", "bb", "ccc"])), pool.submit(int, "x").exception())
own, jobs, stop = threading.local(), queue.Queue(1), []
def spin():
    while not stop: pass
def take():
    own.total = sum(iter(jobs.get, None)); print(own.total)
threads = [threading.Thread(target=run) for run in (spin, take)]
for thread in threads: thread.start()
for job in 1, 2, 3, None: jobs.put(job)
threading.Timer(0.01, stop.append, [1]).start()
for thread in threads: thread.join()
print(hasattr(own, "total"))
threading.Thread(target=time.sleep, args=[99], daemon=True).start()`),
  'deep recursion in a thread is an exception': python(`
import json, re, threading
nested = []
for _ in range(5000): nested = [nested]
class A:
    def __getattr__(self, name): return sorted([1], key=lambda _: self.x)
def dive():
    for way in lambda: repr(nested), lambda: json.loads("[" * 9999), lambda: A().x, lambda: eval("-" * 9999 + "1"):
        try: way()
        except (RecursionError, MemoryError) as error: print(type(error))
threading.Thread(target=dive).start()`),
  'pools and queues of processes': `cat >pools.py <<'END'
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
if __name__ == "__main__":
    for method in "fork", "spawn":
        with multiprocessing.get_context(method).Pool(2) as pool: print(pool.map(abs, range(-3, 3)))
    with ProcessPoolExecutor(2) as pool: print(list(pool.map(pow, [2, 3], [5, 2])))
    results = multiprocessing.Queue()
    multiprocessing.Process(target=results.put, args=["x" * 99999]).start()
    print(len(results.get()))
    with multiprocessing.Manager() as manager: print(manager.dict(a=1))
END
    python3 pools.py`,
  'threads that share a database in WAL mode with another process': python(`
import os, sqlite3, threading
def connect(): return sqlite3.connect("db", timeout=50, isolation_level=None)
db = connect(); db.executescript("pragma journal_mode=wal; create table t(a)"); db.close()
def work():
    db = connect()
    for n in range(60): db.execute("insert into t select ? from t union select 0 limit 1", [n]); db.execute("select sum(a) from t").fetchone()
child = os.fork()
threads = [threading.Thread(target=work) for _ in range(3)]
for action in threading.Thread.start, threading.Thread.join: [*map(action, threads)]
if child: os.wait(); print(sqlite3.threadsafety, *connect().execute("select count(*) from t"), *connect().execute("pragma integrity_check"))`),
  'epoll, and events that processes share': python(`
import multiprocessing, selectors
event, queue = multiprocessing.Event(), multiprocessing.SimpleQueue()
child = multiprocessing.Process(target=lambda: queue.put(event.wait()))
child.start(); event.set()
print(queue.get(), child.join(), selectors.DefaultSelector)`),
  'ways to start': `
    printf '#!/usr/bin/env python3\\nimport sys; print(sys.argv, sys.path[0], __name__)' > s.py; chmod +x s.py
    ./s.py a 'b c'; python3 s.py é; python3 -m s; python3 - x < s.py; python3 -ISc 'raise SystemExit(3)'; echo $?; python3 -V
    python3 nope.py; echo '{"b":1,"a":[2]}' | python3 -m json.tool --sort-keys; ls __pycache__`,
  'tracebacks show the standard library': failing(
    /JSONDecodeError|never closed/,
    `python3 -c 'import json; json.loads("{")'; python3 -c 'x = ('`,
  ),
  'bytes and text pass through': `
    printf 'é\\377\\0' | python3 -c 'import sys; sys.stdout.buffer.write(sys.stdin.buffer.read()[::-1])'
    LC_ALL=C python3 -c 'import sys; print(sys.argv[1], sys.stdout.encoding, "日本".encode("shift_jis"))' é
    python3 -c 'while True: print(1)' 2>/dev/null | head -n1; echo "\${PIPESTATUS[@]}"`,
  'the modules that wrap C': python(`
import bz2, csv, datetime, decimal, hashlib, hmac, lzma, math, pickle, random, sqlite3, struct, sys, unicodedata, zlib
import xml.etree.ElementTree as tree, zoneinfo
data = b"abc" * 999
print([len(m.compress(data)) for m in (bz2, lzma, zlib)], [m.decompress(m.compress(data)) == data for m in (bz2, lzma, zlib)])
print([hashlib.new(name, data).hexdigest()[:8] for name in ("md5", "sha1", "sha256", "sha512", "sha3_256", "blake2b")])
print(hashlib.pbkdf2_hmac("sha256", b"a", b"b", 9).hex(), hmac.digest(b"a", b"b", "sha1").hex())
print(decimal.Decimal(1) / 7, math.gamma(4.5), 2 ** 200, 0.1 + 0.2, random.Random(1).random(), struct.pack("<qd", -1, 1.5))
print(unicodedata.name("ß"), "\\N{SNOWMAN}", tree.fromstring("<a b='c'/>").attrib, pickle.dumps({1: [2.5]}))
print(datetime.datetime(2040, 7, 1, tzinfo=zoneinfo.ZoneInfo("Europe/Paris")).strftime("%c %Z %-d %j"))
csv.writer(sys.stdout).writerows(sqlite3.connect(":memory:").execute("select 1, 'a,b', 1 << 40"))`),
  'files and descriptors': failing(
    /^PermissionError/,
    python(`
import fcntl, os, pathlib, select, shutil, tarfile, tempfile
pathlib.Path("d/e").mkdir(parents=True); pathlib.Path("d/e/f").write_text("x"); os.symlink("e/f", "d/l")
shutil.copytree("d", "c", symlinks=True); shutil.make_archive("a", "gztar", "c"); shutil.rmtree("c")
print(sorted(tarfile.open("a.tar.gz").getnames()), sorted(map(str, pathlib.Path("d").rglob("*"))))
with tempfile.TemporaryFile() as file: fcntl.flock(file, fcntl.LOCK_EX); print(file.write(b"abc"), os.fstat(file.fileno()).st_nlink)
r, w = os.pipe(); print(select.select([r], [w], [], 0))
open("/etc/passwd", "w")`),
  ),
  subprocesses: python(`
import os, subprocess, sys
print(subprocess.run("tr a-z A-Z; echo e >&2; exit 4", shell=True, input="abc", capture_output=True, text=True))
print(len(subprocess.run(["cat"], input=bytes(1 << 20), stdout=subprocess.PIPE).stdout))
os.set_inheritable(os.dup2(1, 9), True)
print(subprocess.getoutput("test -e /dev/fd/9 || echo closed"), subprocess.check_output([sys.executable, "-c", "print(1)"]))
for command in ["sleep", "99"], ["nope"]:
    try: subprocess.run(command, timeout=0.05)
    except Exception as error: print(type(error))
sys.stdout.flush()
print(os.wait()[1] >> 8) if os.fork() else os._exit(7)`),
  'signals reach loops, sleeps and locks': failing(
    /^KeyboardInterrupt/,
    python(`
import itertools, os, queue, re, signal, threading, time
def ring(*_): raise TimeoutError
signal.signal(signal.SIGALRM, ring)
def spin():
    while True: pass
for wait in spin, lambda: time.sleep(99), threading.Event().wait, lambda: re.match("(a*)*b", "a" * 99):
    try: signal.setitimer(signal.ITIMER_REAL, 0.02); wait()
    except TimeoutError: print("woken", flush=True)
print(threading.Event().wait(0.01), flush=True)
os.kill(os.getpid(), signal.SIGINT)`).concat('\necho $?'),
  ),
  'deep recursion is an exception': python(`
import json, sys
nested = []
for _ in range(5000): nested = [nested]
class A:
    def __getattr__(self, name): return sorted([1], key=lambda _: self.x)
for dive in lambda: repr(nested), lambda: json.loads("[" * 9999), lambda: A().x, lambda: eval("-" * 9999 + "1"):
    try: dive()
    except (RecursionError, MemoryError) as error: print(type(error))
sys.setrecursionlimit(10 ** 6)
depth = lambda n: n and 1 + depth(n - 1)
print(depth(100000))`),
  asyncio: python(`
import asyncio
async def shout(reader, writer):
    writer.write((await reader.readline()).upper()); writer.close()
async def main():
    async with await asyncio.start_server(shout, "127.0.0.1", 0) as server:
        reader, writer = await asyncio.open_connection("localhost", server.sockets[0].getsockname()[1])
        writer.write(b"hi\\n"); print(await reader.read()); writer.close()
    child = await asyncio.create_subprocess_shell("cat; exit 2", stdin=-1, stdout=-1)
    print(await child.communicate(b"x"), child.returncode)
    print(await asyncio.gather(asyncio.to_thread(pow, 2, 5), asyncio.to_thread(int, "x"), return_exceptions=True))
    try: await asyncio.wait_for(asyncio.sleep(99), 0.01)
    except TimeoutError: print("late")
asyncio.run(main())
asyncio.new_event_loop().run_until_complete(main())`),
  unittest: `
    printf 'import unittest\\nclass T(unittest.TestCase):\\n def test_a(self): self.assertEqual([1], [2])\\n def test_b(self): pass' > test_x.py
    python3 -m unittest -v 2>&1 | grep -v ^Ran`,
  'a wheel on PYTHONPATH': `
    mkdir -p greet greet-1.2.dist-info; echo 'from .words import HELLO' > greet/__init__.py; echo 'HELLO = "hi"' > greet/words.py
    printf 'Name: greet\\nVersion: 1.2\\n' > greet-1.2.dist-info/METADATA
    python3 -m zipfile -c greet-1.2-py3-none-any.whl greet greet-1.2.dist-info; rm -r greet greet-1.2.dist-info
    PYTHONPATH=greet-1.2-py3-none-any.whl python3 -c 'import greet, importlib.metadata as m; print(greet.HELLO, m.version("greet"))'`,
  'a virtual environment': `
    python3 -m venv --without-pip v; . v/bin/activate; echo 'print("found")' > v/lib/python3.11/site-packages/m.py
    python -c 'import m, sys, sysconfig; print(sys.prefix, sysconfig.get_path("purelib"))'`,
  'a database that the sqlite3 shell has too': python(`
import sqlite3, subprocess
shell = lambda sql: print(subprocess.getoutput(f"sqlite3 t.db '{sql}'"))
db = sqlite3.connect("t.db"); db.executescript("pragma journal_mode = wal; create table t(a)")
db.execute("insert into t values (1)"); shell("select count(*) from t; insert into t values (2)")
db.commit(); shell("insert into t values (3)"); print(db.execute("select * from t").fetchall())`),
};
