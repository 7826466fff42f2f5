import os
import sys

import pytest
import support
from standin import StandIns

# The tests keep the host busy, so each ranked job would wait in vain for a quiet moment.
support.LIMITS["retime_s"] = 0


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Keeps measured peaks and built problems out of the user's own cache."""
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))
    os.environ.setdefault("KJUDGE_PYTHON", sys.executable)


@pytest.fixture(scope="session")
def standin(tmp_path_factory):
    return StandIns(tmp_path_factory)


def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter is None:
        return
    passed, failed, errors, skipped = (
        len(reporter.stats.get(kind, [])) for kind in ("passed", "failed", "error", "skipped")
    )
    line = f"{passed} passed, {failed + errors} failed"
    reporter.write_line(f"{line}, {skipped} skipped" if skipped else line)
