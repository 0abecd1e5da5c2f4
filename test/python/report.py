"""Runs one module of CPython's test suite, and prints a JSON line as each test starts and ends.

usage: report.py MODULE [FILE]   FILE is a JSON list of the tests to run. Without it, they are only listed.
"""

import importlib
import ipaddress
import json
import os
import random
import sys
import unittest
from test import support

report = open(os.dup(1), "w", buffering=1)
os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
os.dup2(1, 2)
wanted = set(json.load(open(sys.argv[2]))) if len(sys.argv) > 2 else None


def watch(event, args):
    """Keeps every test on loopback."""
    if event in ("socket.connect", "socket.sendto") and isinstance(args[1], tuple):
        require_loopback(args[1][0])
    elif event in ("socket.getaddrinfo", "socket.gethostbyname"):
        require_loopback(args[0])


def require_loopback(host):
    if host in (None, "", "localhost", "0.0.0.0", "::"):
        return
    try:
        if ipaddress.ip_address(host).is_loopback:
            return
    except ValueError:
        pass
    raise OSError(f"{host!r} is not loopback")


class Result(unittest.TestResult):
    def problems(self):
        return self.errors, self.failures, self.skipped

    def startTest(self, test):
        super().startTest(test)
        random.seed(0)
        for earlier in self.problems():
            earlier.clear()
        self.emit(id=test.id(), outcome="started")

    def stopTest(self, test):
        super().stopTest(test)
        detail = "".join(text for kind in self.problems() for _, text in kind)
        outcome = "failed" if any(self.problems()) else "passed"
        self.emit(id=test.id(), outcome=outcome, detail=detail)

    def emit(self, encode=json.dumps, **fields):
        report.write(encode(fields) + "\n")


def flatten(suite):
    for test in suite:
        yield from flatten(test) if isinstance(test, unittest.BaseTestSuite) else [test]


def run(*suites):
    if wanted is None:
        json.dump([test.id() for test in flatten(suites)], report)
        report.flush()
    else:
        unittest.TestSuite(test for test in flatten(suites) if test.id() in wanted).run(Result())


sys.addaudithook(watch)
support.use_resources = []
support.verbose = False
# Debian's library leaves out unittest/test.
unittest.__path__.append(os.path.join(os.path.dirname(support.TEST_HOME_DIR), "unittest"))
loader = unittest.TestLoader()
module = importlib.import_module(f"test.{sys.argv[1]}")
if hasattr(module, "test_main"):
    module.run_unittest = lambda *classes: run(*map(loader.loadTestsFromTestCase, classes))
    module.run_doctest = lambda *args, **options: None
    module.test_main()
else:
    run(loader.loadTestsFromModule(module))
