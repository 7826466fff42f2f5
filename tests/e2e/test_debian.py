"""What can be checked of the Debian package in a moment. tests/package installs it."""

import re

from support import ROOT


def test_the_package_depends_on_every_library_that_a_build_installs():
    installed = re.search(
        r"^packages=\((.*?)\)", (ROOT / "deploy/install-deps").read_text(), re.S | re.M
    )
    libraries = {name for name in installed[1].split() if name.startswith(("lib", "node-"))}
    assert "libsqlite3-dev" in libraries
    assert (
        libraries - set(re.split(r"[\s,]+", (ROOT / "deploy/debian/control").read_text())) == set()
    )
