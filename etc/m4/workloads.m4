# Finds what eros-kg and the kernels need.
AC_DEFUN([EROS_WORKLOADS], [
  PKG_CHECK_MODULES([BLAS], [openblas])
  blas_summary="OpenBLAS $($PKG_CONFIG --modversion openblas)"

  AC_OPENMP
  AS_IF([test "$ac_cv_prog_c_openmp" = unsupported], [AC_MSG_ERROR([$CC has no OpenMP])])

  # At -O2 gcc vectorises only loops that leave no remainder. clang needs no flag, and lacks this.
  AC_CHECK_DECL([__clang__], [], [AC_SUBST([VECTORISE_CFLAGS], [-fvect-cost-model=dynamic])])

  PKG_CHECK_MODULES([ZLIB], [zlib])
  PKG_CHECK_MODULES([UTF8PROC], [libutf8proc])
  PKG_CHECK_MODULES([PCRE2], [libpcre2-8 >= 10.40])
  AC_CHECK_LIB([csv], [csv_parse], [AC_SUBST([CSV_LIBS], [-lcsv])],
    [AC_MSG_ERROR([no libcsv: install libcsv-dev])])

  EROS_CUDA
])

# CUDA is used if it is found, and required if --with-cuda is given.
AC_DEFUN([EROS_CUDA], [
  AC_ARG_WITH([cuda],
    [AS_HELP_STRING([--with-cuda@<:@=PREFIX@:>@], [require the CUDA Toolkit (used if found)])],
    [], [with_cuda=auto])
  AC_ARG_WITH([cuda-archs],
    [AS_HELP_STRING([--with-cuda-archs=LIST], [compute capabilities to build for (90,120)])],
    [], [with_cuda_archs=90,120])
  AC_ARG_VAR([NVCC], [CUDA compiler])
  AC_ARG_VAR([NVCCFLAGS], [CUDA compiler flags])

  eros_have_cuda=no
  AS_CASE([$with_cuda],
    [no], [NVCC=],
    [yes|auto], [AC_PATH_PROG([NVCC], [nvcc], [], [$PATH:/usr/local/cuda/bin])],
    [AC_PATH_PROG([NVCC], [nvcc], [], [$with_cuda/bin])])
  AS_IF([test "$with_cuda" = no], [cuda_summary="no (--without-cuda): eros-kg runs on the CPU"],
    [test -z "$NVCC"], [cuda_summary="no (nvcc was not found): eros-kg runs on the CPU"],
    [EROS_CUDA_TOOLKIT])
  AS_CASE([$eros_have_cuda,$with_cuda], [yes,*|no,no|no,auto], [],
    [AC_MSG_ERROR([--with-cuda was given, but CUDA: $cuda_summary])])
  AM_CONDITIONAL([HAVE_CUDA], [test "$eros_have_cuda" = yes])
])

# Builds for each wanted card that this nvcc knows. Other cards compile the PTX at first use,
# and only that for 8.0 has the tensor cores' BF16 instructions.
AC_DEFUN([EROS_CUDA_TOOLKIT], [
  eros_cuda_version=$("$NVCC" --version | sed -n 's/.*release \(@<:@0-9.@:>@*\).*/\1/p')
  eros_cuda_root=$(dirname "$(dirname "$(readlink -f "$NVCC")")")
  CUDA_FLAGS="-O2 -lineinfo -Xptxas -warn-spills -gencode arch=compute_75,code=compute_75"
  CUDA_FLAGS="$CUDA_FLAGS -gencode arch=compute_80,code=compute_80"
  eros_cuda_built=
  for eros_arch in $(echo "$with_cuda_archs" | tr , ' '); do
    AS_IF(["$NVCC" --list-gpu-code | grep -qx "sm_$eros_arch"],
      [CUDA_FLAGS="$CUDA_FLAGS -gencode arch=compute_$eros_arch,code=sm_$eros_arch"
       eros_cuda_built="$eros_cuda_built sm_$eros_arch"],
      [AC_MSG_WARN([CUDA $eros_cuda_version cannot build for sm_$eros_arch])])
  done
  AS_IF([test "$enable_werror" = yes],
    [CUDA_FLAGS="$CUDA_FLAGS -Werror all-warnings -Xptxas -Werror"])

  # The static runtime looks for the driver only when a card is opened.
  CUDA_LIBS="-lcudart_static -lstdc++ -ldl -lrt"
  AS_IF([test -d "$eros_cuda_root/lib64" && test "$eros_cuda_root" != /usr],
    [CUDA_LIBS="-L$eros_cuda_root/lib64 -Wl,-rpath,$eros_cuda_root/lib64 $CUDA_LIBS"])

  AC_MSG_CHECKING([whether nvcc builds a program with cuBLAS's header])
  printf '%s\n' '#include <cublas_v2.h>' 'int main() { return cudaFree(0); }' >conftest.cu
  AS_IF(["$NVCC" -std=c++17 $NVCCFLAGS -c conftest.cu -o conftest.o >&AS_MESSAGE_LOG_FD 2>&1 &&
         $CC -pthread $LDFLAGS conftest.o $CUDA_LIBS -o conftest >&AS_MESSAGE_LOG_FD 2>&1],
    [eros_have_cuda=yes
     AC_SUBST([CUDA_VERSION], [$eros_cuda_version])
     cuda_summary="$eros_cuda_version, for$eros_cuda_built and PTX"],
    [CUDA_LIBS=
     cuda_summary="no ($NVCC does not work; see config.log): eros-kg runs on the CPU"])
  rm -f conftest.cu conftest.o conftest
  AC_MSG_RESULT([$eros_have_cuda])
  AC_SUBST([CUDA_FLAGS])
  AC_SUBST([CUDA_LIBS])
])
