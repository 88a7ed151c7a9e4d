# Finds what eros-kg and the kernels need.
AC_DEFUN([EROS_WORKLOADS], [
  PKG_CHECK_MODULES([BLAS], [openblas])
  blas_summary="OpenBLAS $($PKG_CONFIG --modversion openblas)"
])
