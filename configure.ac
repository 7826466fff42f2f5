AC_PREREQ([2.69])
AC_INIT([kjudge], [0.1.0])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_SRCDIR([cli/main.c])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

: "${CFLAGS=-O3 -g}"
# Ubuntu 22.04 has GCC 12 beside its default, 11.
AS_CASE([${CC-$(gcc -dumpversion 2>/dev/null)}], [[[0-9]|1[01]]],
        [AC_CHECK_PROGS([CC], [gcc-14 gcc-13 gcc-12])])
AC_PROG_CC
AM_PROG_AR
AC_PROG_RANLIB
PKG_PROG_PKG_CONFIG

AC_DEFUN([KJ_MISSING], [AC_MSG_ERROR([$1
Run deploy/install-deps to install what kjudge needs.])])

AC_COMPILE_IFELSE([AC_LANG_SOURCE([[#if __GNUC__ < 12 && !defined(__clang__)
#error
#endif
int unused;]])], [], [KJ_MISSING([$CC is older than GCC 12])])
PKG_CHECK_MODULES([CORE], [libcjson >= 1.7.13 libuv libsodium libseccomp yaml-0.1], [],
                  [KJ_MISSING([$CORE_PKG_ERRORS])])
PKG_CHECK_MODULES([SERVER], [libmicrohttpd >= 0.9.71 sqlite3 >= 3.35 libarchive], [],
                  [KJ_MISSING([$SERVER_PKG_ERRORS])])
PKG_CHECK_MODULES([CURL], [libcurl >= 7.66], [], [KJ_MISSING([$CURL_PKG_ERRORS])])
PKG_CHECK_MODULES([BLAS], [openblas], [], [KJ_MISSING([$BLAS_PKG_ERRORS])])
PKG_CHECK_MODULES([CMOCKA], [cmocka], [], [AC_MSG_NOTICE([only 'make check' needs cmocka])])
AC_CHECK_LIB([csv], [csv_parse], [:], [KJ_MISSING([libcsv was not found])])
AC_CHECK_LIB([unistring], [u8_check], [:], [KJ_MISSING([libunistring was not found])])
AC_SEARCH_LIBS([cmark_parser_new], [cmark-gfm], [], [KJ_MISSING([libcmark-gfm was not found])])
AC_SEARCH_LIBS([cmark_gfm_core_extensions_ensure_registered], [cmark-gfm-extensions], [],
               [KJ_MISSING([libcmark-gfm-extensions was not found])])
AC_DEFUN([KJ_SCRIPT], [AC_ARG_VAR([$1], [the folder of $2 @<:@$3@:>@])
: "${$1=$3}"
AS_IF([test -f "$$1/$4"], [], [KJ_MISSING([$2 was not found in $$1; $1 names its folder])])])
KJ_SCRIPT([CODEMIRROR], [CodeMirror 5], [/usr/share/javascript/codemirror], [lib/codemirror.js])
KJ_SCRIPT([JSDIFF], [jsdiff 5], [/usr/share/nodejs/diff], [lib/index.mjs])
KJ_SCRIPT([KATEX], [KaTeX], [/usr/share/javascript/katex], [katex.mjs])
AC_CHECK_HEADER([backtrace.h], [AC_CHECK_LIB([backtrace], [backtrace_full], [BACKTRACE_LIBS=-lbacktrace
AC_DEFINE([HAVE_BACKTRACE], [1], [GCC's libbacktrace gives the emulator's messages their lines.])])])
AC_SUBST([BACKTRACE_LIBS])
AC_DEFINE_UNQUOTED([BLAS_FLAGS], ["$BLAS_CFLAGS $BLAS_LIBS"],
                   [Builds an author's reference and baseline against BLAS.])

AC_ARG_ENABLE([sanitizers],
              [AS_HELP_STRING([--enable-sanitizers], [build the judge and its tests with ASan and UBSan])])
AS_IF([test "$enable_sanitizers" = yes],
      [SANITIZE="-fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all -fno-omit-frame-pointer"])
AC_SUBST([SANITIZE])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [make the compiler's warnings errors])])
AS_IF([test "$enable_werror" = yes], [WERROR=-Werror])
AC_SUBST([WERROR])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
