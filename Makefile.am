# A build folder has the layout of an installation: bin/kjudge finds the rest in ../lib/kjudge.
home = lib/kjudge
homedir = $(bindir)/../$(home)

WARNINGS = -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes $(WERROR)
AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir) $(CORE_CFLAGS) $(SERVER_CFLAGS)
AM_CFLAGS = -std=gnu11 -pthread -fno-math-errno -fno-trapping-math $(WARNINGS) $(SANITIZE)
LDADD = libkjudge.a $(CORE_LIBS) $(SERVER_LIBS) -lcsv -lunistring -ldl -lm

# Everything but the command line, so that tests can link it. Each folder's part.am adds its files.
ARFLAGS = cr
noinst_LIBRARIES = libkjudge.a
libkjudge_a_SOURCES =
bin_PROGRAMS = bin/kjudge
bin_kjudge_SOURCES =
home_PROGRAMS =
check_PROGRAMS =
EXTRA_DIST = README.md README.zh-CN.md docs deploy .clang-format .clang-tidy kernels/.clang-tidy \
	tests/cheats/.clang-tidy

include common/part.am
include scoring/part.am
include problems/part.am
include judged/build/ascend/part.am
include webapi/pages/part.am
include kernels/part.am
include sandbox/part.am
include vendors.am
include sandbox/runner/python/part.am
include emulator/cuda/part.am
include emulator/python/part.am
include store/part.am
include judged/part.am
include webapi/part.am
include cli/part.am
include clients/part.am
include deploy/part.am
include tests/part.am

dist-hook:
	find $(distdir) -name __pycache__ -prune -exec rm -rf {} +
