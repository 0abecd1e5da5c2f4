"""As report.py, for an installed module of tests that needs pytest. It leaves out those that are slow or need a server."""

import importlib.util
import json
import os
import sys

os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
import numpy.testing
import pytest

# It would skip the tests of threads and of floating-point errors.
numpy.testing.IS_WASM = False

report = open(os.dup(1), "w", buffering=1)
os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
os.dup2(1, 2)
wanted = set(json.load(open(sys.argv[2]))) if len(sys.argv) > 2 else None


def name_of(item):
    """The rest of its id is a path, which differs in the sandbox."""
    return item.nodeid.partition("::")[2]


class Reporter:
    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items):
        if wanted is None:
            print(json.dumps([name_of(item) for item in items]), file=report)
        items[:] = [item for item in items if name_of(item) in (wanted or ())]

    def pytest_runtest_logreport(self, report):
        if not report.passed:
            self.problems.append(report.longreprtext or report.outcome)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(self, item):
        self.problems = []
        print(json.dumps({"id": name_of(item), "outcome": "started"}), file=report)
        yield
        outcome = "failed" if self.problems else "passed"
        print(json.dumps({"id": name_of(item), "outcome": outcome, "detail": "".join(self.problems)}), file=report)


options = "-m", "not slow and not network and not db", "--assert=plain", "--tb=native", "-s", "-o", "cache_dir=" + os.path.abspath("cache")
# Only a path makes pytest read the options of the library's conftest.py.
pytest.main([*options, importlib.util.find_spec(sys.argv[1]).origin], [Reporter()])
