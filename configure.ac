AC_PREREQ([2.69])
AC_INIT([Hone], [0.2.0], [], [hone])
AC_CONFIG_SRCDIR([runtime/lib/hone.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIR([m4])
AC_REQUIRE_AUX_FILE([tap-driver.sh])
AM_INIT_AUTOMAKE([1.15 foreign subdir-objects tar-ustar -Wall])
AM_SILENT_RULES([yes])

AC_PROG_CC
dnl Only CLBlast's C++ interface needs a C++ compiler. With CXX=no, libtool does not insist on one.
AC_PROG_CXX
AC_LANG_PUSH([C++])
AC_MSG_CHECKING([whether to build the C++ interface of CLBlast])
AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <unordered_map>]], [[std::unordered_map<int, int> map{{1, 2}};]])],
               [AC_MSG_RESULT([yes])], [AC_MSG_RESULT([no]); CXX=no])
AC_LANG_POP
AM_CONDITIONAL([HAVE_CXX], [test "$CXX" != no])
AC_PROG_AWK
AM_PROG_AR
LT_INIT([disable-static])
PKG_PROG_PKG_CONFIG
PKG_INSTALLDIR

AC_ARG_WITH([hone-gen],
    [AS_HELP_STRING([--with-hone-gen=PROGRAM],
        [build only libhone and hone-worker, with the hone-gen of a native build; needed to cross-compile])],
    [HONE_GEN=$withval], [HONE_GEN=])
AS_CASE([$HONE_GEN], [no], [HONE_GEN=], [/*], [], [*/*], [HONE_GEN=$(pwd)/$HONE_GEN])
AS_IF([test -z "$HONE_GEN" && test "$cross_compiling" = yes],
      [AC_MSG_ERROR([to cross-compile, run 'make hone-gen' in a native build, and give --with-hone-gen=PATH])])
AS_IF([test -n "$HONE_GEN" && test "$("$HONE_GEN" --version)" != "hone-gen $PACKAGE_VERSION"],
      [AC_MSG_ERROR([$HONE_GEN is not a hone-gen of version $PACKAGE_VERSION that runs on this machine])])
AC_SUBST([HONE_GEN])
AM_CONDITIONAL([NATIVE], [test -z "$HONE_GEN"])

dnl Everything that is missing is named at once, with its Debian package.
missing=
AS_IF([test -z "$PKG_CONFIG"], [missing=" pkg-config"])
PKG_CHECK_MODULES([OPENCL], [OpenCL], [], [missing="$missing ocl-icd-opencl-dev"])
AS_IF([test -z "$HONE_GEN"], [
    PKG_CHECK_MODULES([SQLITE], [sqlite3 >= 3.34], [], [missing="$missing libsqlite3-dev"])
    PKG_CHECK_MODULES([JANSSON], [jansson >= 2.7], [], [missing="$missing libjansson-dev"])
    for lua in lua5.4 lua-5.4 lua54 lua; do
        PKG_CHECK_EXISTS([$lua >= 5.4 $lua < 5.5], [break])
    done
    PKG_CHECK_MODULES([LUA], [$lua >= 5.4 $lua < 5.5], [], [missing="$missing liblua5.4-dev"])
])
AS_IF([test -n "$missing"],
      [AC_MSG_ERROR([these packages are missing (as Debian and Ubuntu name them):$missing])])

dnl The tables hold a pointer for each line of their texts. Unpacked, those relocations are a seventh of libhone.
dnl A linker may know the option although the C library's loader does not, so the test must run.
AC_MSG_CHECKING([whether relocations can be packed])
saved_ldflags=$LDFLAGS
PACK_RELOCATIONS=-Wl,-z,pack-relative-relocs
LDFLAGS="$LDFLAGS -fPIE -pie -Wl,--fatal-warnings $PACK_RELOCATIONS"
AC_RUN_IFELSE([AC_LANG_PROGRAM([[int zero, *volatile pointer = &zero;]], [[return *pointer;]])],
              [], [PACK_RELOCATIONS=], [PACK_RELOCATIONS=])
LDFLAGS=$saved_ldflags
AC_MSG_RESULT([${PACK_RELOCATIONS:-no}])
AC_SUBST([PACK_RELOCATIONS])

dnl The worker loads NVML at run time, to measure energy.
AC_SEARCH_LIBS([dlopen], [dl])

AC_ARG_WITH([devices],
            [AS_HELP_STRING([--with-devices=NAME,...],
                            [compile in only the rows of devices with such a part in their names (default: all)])],
            [], [with_devices=all])
dnl Names are spelt as the files of db/ spell them.
AS_CASE([$with_devices], [yes], [with_devices=all], [no], [with_devices=])
DEVICES=`printf '%s\n' "$with_devices" | LC_ALL=C tr A-Z a-z |
         LC_ALL=C sed 's/[[^a-z0-9,]][[^a-z0-9,]]*/-/g; s/-*,-*/ /g; s/^-//; s/-$//'`
AC_SUBST([DEVICES])
$SHELL "$srcdir/build-aux/devices.sh" "$srcdir" $DEVICES >/dev/null || AC_MSG_ERROR([a chosen device has no rows])

dnl Each spec is generated and compiled by itself. They lie in kernels/, and in its folders level1 to level3 and layers.
dnl Make runs configure again when one of those gains or loses a file. Those in kernels/ take longest, so they go first.
for spec in `cd "$srcdir/kernels" && { LC_ALL=C ls *.lua; LC_ALL=C ls l*/*.lua; } | sed 's|.*/||; s/\.lua$//'`; do
    SPEC_SOURCES="$SPEC_SOURCES generated/routines/$spec.c"
done
AC_SUBST([SPEC_SOURCES])
AC_SUBST([CONFIG_STATUS_DEPENDENCIES], ['$(top_srcdir)/kernels $(top_srcdir)/kernels/l*'])

AC_CONFIG_FILES([Makefile runtime/lib/hone.pc runtime/compat/hone-clblast.pc])
AC_OUTPUT
