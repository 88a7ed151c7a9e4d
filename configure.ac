AC_PREREQ([2.69])
AC_INIT([slurm-eros], [0.1.0])
AC_CONFIG_SRCDIR([src/lib/base/error.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_REQUIRE_AUX_FILE([tap-driver.sh])
AC_CONFIG_MACRO_DIRS([etc/m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_PROG_CXX
AM_PROG_AR
LT_INIT([disable-static])
PKG_PROG_PKG_CONFIG

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
WARNING_FLAGS="-Wall -Wextra -Wshadow -Wformat=2 -Wno-format-nonliteral"
AS_IF([test "$enable_werror" = yes], [WARNING_FLAGS="$WARNING_FLAGS -Werror"])
AC_SUBST([WARNING_FLAGS])

EROS_GLIBC
PKG_CHECK_MODULES([JSON], [json-c >= 0.15])
PKG_CHECK_MODULES([CRYPTO], [libcrypto >= 3.0])
PKG_CHECK_MODULES([MUNGE], [munge])
PKG_CHECK_MODULES([HWLOC], [hwloc >= 2.1])
PKG_CHECK_MODULES([CMOCKA], [cmocka], [], [AC_MSG_WARN([make check needs cmocka])])
AC_CHECK_PROG([SCDOC], [scdoc], [scdoc])
AM_CONDITIONAL([HAVE_SCDOC], [test -n "$SCDOC"])

EROS_SCHEDULER

AC_ARG_ENABLE([workloads],
  [AS_HELP_STRING([--disable-workloads], [build the scheduler alone, without eros-kg])])
AM_CONDITIONAL([WORKLOADS], [test "$enable_workloads" != no])
AS_IF([test "$enable_workloads" != no], [EROS_WORKLOADS],
  [AM_CONDITIONAL([HAVE_CUDA], [false])
   blas_summary="no (--disable-workloads)"
   cuda_summary=$blas_summary])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT

cat <<EOF

$PACKAGE_STRING
  prefix   $prefix
  Slurm    $slurm_summary
  plugins  $(eval eval eval echo "$slurmplugindir")
  hwloc    $($PKG_CONFIG --modversion hwloc)
  munge    $($PKG_CONFIG --modversion munge)
  json-c   $($PKG_CONFIG --modversion json-c)
  eBPF     $bpf_summary
  BLAS     $blas_summary
  CUDA     $cuda_summary
EOF
