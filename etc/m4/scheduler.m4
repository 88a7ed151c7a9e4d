# EROS_TOO_OLD(FOUND, LEAST)
AC_DEFUN([EROS_TOO_OLD], [
  eros_system=$(. /etc/os-release && echo "$PRETTY_NAME") 2>/dev/null
  AC_MSG_ERROR([${eros_system:-This system} has $1, and slurm-eros needs $2 or later.
Debian 12 and Ubuntu 24.04 are the oldest releases that have all it needs.])
])

# Comes before the other libraries, so that an old system is named as that.
AC_DEFUN([EROS_GLIBC], [
  AC_COMPUTE_INT([eros_glibc], [__GLIBC__ * 100 + __GLIBC_MINOR__], [#include <features.h>],
    [AC_MSG_ERROR([slurm-eros needs glibc])])
  AS_IF([test "$eros_glibc" -lt 236],
    [EROS_TOO_OLD([glibc $((eros_glibc / 100)).$((eros_glibc % 100))], [2.36])])
])

# Finds what the plugins, the daemons and the eros command need.
AC_DEFUN([EROS_SCHEDULER], [
  AC_ARG_WITH([slurm],
    [AS_HELP_STRING([--with-slurm=PREFIX], [where Slurm is installed, if not in /usr])],
    [SLURM_CFLAGS="-I$withval/include"
     SLURM_LIBS="-L$withval/lib -Wl,-rpath,$withval/lib"])
  SLURM_LIBS="$SLURM_LIBS -lslurm"
  AC_SUBST([SLURM_CFLAGS])
  AC_SUBST([SLURM_LIBS])

  eros_saved_cppflags=$CPPFLAGS
  CPPFLAGS="$CPPFLAGS $SLURM_CFLAGS"
  AC_CHECK_HEADER([slurm/slurm.h], [],
    [AC_MSG_ERROR([no Slurm headers: install libslurm-dev or slurm-smd-dev, or pass --with-slurm])])
  AC_COMPUTE_INT([eros_slurm], [SLURM_VERSION_NUMBER], [#include <slurm/slurm.h>])
  CPPFLAGS=$eros_saved_cppflags
  slurm_summary=$(printf '%d.%02d.%d' \
    $((eros_slurm / 65536)) $((eros_slurm / 256 % 256)) $((eros_slurm % 256)))

  AS_IF([test "$eros_slurm" -lt $((22 * 65536 + 5 * 256))],
    [EROS_TOO_OLD([Slurm $slurm_summary], [22.05])])
  AC_SUBST([SLURM_VERSION], [$slurm_summary])

  AC_ARG_WITH([slurm-plugin-dir],
    [AS_HELP_STRING([--with-slurm-plugin-dir=DIR], [where the plugins go (LIBDIR/slurm-eros)])],
    [slurmplugindir=$withval], [slurmplugindir='${libdir}/slurm-eros'])
  AC_SUBST([slurmplugindir])

  PKG_CHECK_MODULES([INIH], [inih])
  # Before this release its implicit start-up is not safe among threads.
  PKG_CHECK_MODULES([CURL], [libcurl >= 7.84])
  # For programs that run inside jobs, whose LD_LIBRARY_PATH may lead to conda's libraries.
  PKG_CHECK_VAR([CURL_LIBDIR], [libcurl], [libdir])
  AC_SUBST([IN_JOB_LDFLAGS], ["-Wl,--disable-new-dtags,-rpath,$CURL_LIBDIR"])
  PKG_CHECK_MODULES([ELF], [libelf])
  PKG_CHECK_MODULES([HTTPD], [libmicrohttpd >= 0.9.71])
  PKG_CHECK_MODULES([SQLITE], [sqlite3 >= 3.38])
  PKG_CHECK_MODULES([SYSTEMD], [libsystemd])
  PKG_CHECK_MODULES([SMARTCOLS], [smartcols])

  EROS_BPF
])

# Counting a job's own sockets is built if it can be, and required if --with-bpf is given.
AC_DEFUN([EROS_BPF], [
  AC_ARG_WITH([bpf],
    [AS_HELP_STRING([--with-bpf], [require libbpf and clang (used if found)])],
    [], [with_bpf=auto])
  AC_ARG_VAR([CLANG], [compiler for eBPF])
  bpf_summary="no (--without-bpf)"
  AS_IF([test "$with_bpf" != no],
    [AC_CHECK_PROGS([CLANG], [clang])
     PKG_CHECK_MODULES([BPF], [libbpf >= 1.0],
       [bpf_summary="libbpf $($PKG_CONFIG --modversion libbpf)"],
       [bpf_summary="no (libbpf was not found)"])
     AS_IF([test -z "$CLANG"], [bpf_summary="no (clang was not found)" BPF_LIBS=])])
  AS_IF([test "$with_bpf" = yes && test -z "$BPF_LIBS"],
    [AC_MSG_ERROR([--with-bpf was given, but eBPF: $bpf_summary])])
  AM_CONDITIONAL([HAVE_BPF], [test -n "$BPF_LIBS"])
])
