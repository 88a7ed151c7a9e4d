# A program links libkernels.la and one of $(cuda_backend) and $(emulated_backend).

noinst_LTLIBRARIES += libkernels.la
libkernels_la_SOURCES = \
	kernels/ops.h kernels/backend.h kernels/device.c \
	kernels/host_memory.c kernels/host_memory.h \
	kernels/cpu/backend.c kernels/cpu/backend.h \
	kernels/check/check.c kernels/check/check.h
libkernels_la_CPPFLAGS = $(AM_CPPFLAGS) $(BLAS_CFLAGS)
libkernels_la_CFLAGS = $(AM_CFLAGS) $(OPENMP_CFLAGS) \
	-ftree-vectorize $(VECTORISE_CFLAGS) -ffp-contract=fast -fno-math-errno -fno-trapping-math
libkernels_la_LIBADD = $(BLAS_LIBS) -lm
libkernels_la_LDFLAGS = $(OPENMP_CFLAGS)
cuda_sources = kernels/cuda/backend.cu kernels/cuda/replay.cu kernels/cuda/upload.cu

# The families of operations.
libkernels_la_SOURCES += kernels/ops/adamw.h kernels/cpu/adamw.c kernels/check/adamw.c
cuda_sources += kernels/cuda/adamw.cu
libkernels_la_SOURCES += kernels/ops/attention.h kernels/cpu/attention.c kernels/check/attention.c
cuda_sources += kernels/cuda/attention.cu kernels/cuda/attention_bf16.cu
EXTRA_DIST += kernels/cuda/attention.cuh kernels/cuda/bf16.cuh
libkernels_la_SOURCES += kernels/ops/frozen.h kernels/cpu/frozen.c kernels/check/frozen.c
cuda_sources += kernels/cuda/frozen.cu kernels/cuda/frozen_fp8.cu
EXTRA_DIST += kernels/cuda/frozen.cuh
libkernels_la_SOURCES += kernels/ops/norm.h kernels/cpu/norm.c kernels/check/norm.c
cuda_sources += kernels/cuda/norm.cu
libkernels_la_SOURCES += kernels/ops/rotary.h kernels/cpu/rotary.c kernels/check/rotary.c
cuda_sources += kernels/cuda/rotary.cu
libkernels_la_SOURCES += kernels/ops/swiglu.h kernels/cpu/swiglu.c kernels/check/swiglu.c
cuda_sources += kernels/cuda/swiglu.cu
libkernels_la_SOURCES += kernels/ops/matmul.h kernels/cpu/matmul.c kernels/check/matmul.c
libkernels_la_SOURCES += kernels/cpu/tiles.h kernels/cpu/tile_kernel.h kernels/cpu/tiles_avx2.c \
	kernels/cpu/tiles_avx512.h kernels/cpu/tiles_avx512.c kernels/cpu/tiles_avx512_bf16.c
cuda_sources += kernels/cuda/matmul.cu
libkernels_la_SOURCES += kernels/ops/adagrad.h kernels/cpu/adagrad.c kernels/check/adagrad.c
cuda_sources += kernels/cuda/adagrad.cu
libkernels_la_SOURCES += kernels/ops/complex.h kernels/cpu/complex.c kernels/check/complex.c
cuda_sources += kernels/cuda/complex.cu
libkernels_la_SOURCES += kernels/ops/contrast.h kernels/cpu/contrast.c kernels/check/contrast.c
cuda_sources += kernels/cuda/contrast.cu
libkernels_la_SOURCES += kernels/ops/rank.h kernels/cpu/rank.c kernels/check/rank.c
cuda_sources += kernels/cuda/rank.cu
libkernels_la_SOURCES += kernels/ops/softmax.h kernels/cpu/softmax.c kernels/check/softmax.c
cuda_sources += kernels/cuda/softmax.cu
libkernels_la_SOURCES += kernels/ops/rows.h kernels/cpu/rows.c kernels/check/rows.c
cuda_sources += kernels/cuda/rows.cu
libkernels_la_SOURCES += kernels/ops/sparse.h kernels/cpu/sparse.c kernels/check/sparse.c
cuda_sources += kernels/cuda/sparse.cu

cuda_objects = $(cuda_sources:.cu=.nvcc.o) kernels/cuda/cublas.nvcc.o
emulator_sources = kernels/emulator/cublas.cc kernels/emulator/memory.cc \
	kernels/emulator/streams.cc kernels/emulator/threads.cc
emulated_objects = $(cuda_sources:.cu=.emulated.o) $(emulator_sources:.cc=.emulated.o)

if HAVE_CUDA
cuda_backend = $(cuda_objects)
else
noinst_LTLIBRARIES += libnocuda.la
libnocuda_la_SOURCES = kernels/no_cuda.c
cuda_backend = libnocuda.la
endif
emulated_backend = $(emulated_objects) -lstdc++

# A card stops at a misaligned load, and so must the emulator.
EMULATOR_FLAGS = -std=c++17 -I$(top_srcdir)/kernels/emulator -I$(top_srcdir) \
	$(WARNING_FLAGS) -Wno-unknown-pragmas -fno-strict-aliasing \
	-fsanitize=alignment -fsanitize-undefined-trap-on-error
emulate = $(CXX) $(EMULATOR_FLAGS) $(CPPFLAGS) $(CXXFLAGS) -MMD -MP -MF $@.d -x c++ -c -o $@ $<

%.nvcc.o: %.cu
	@$(MKDIR_P) $(@D)
	$(AM_V_GEN)$(NVCC) -std=c++17 -I$(top_srcdir) $(CUDA_FLAGS) $(NVCCFLAGS) \
		-MMD -MP -MF $@.d -c -o $@ $<

%.emulated.o: %.cu
	@$(MKDIR_P) $(@D)
	$(AM_V_GEN)$(emulate)

%.emulated.o: %.cc
	@$(MKDIR_P) $(@D)
	$(AM_V_GEN)$(emulate)

-include $(wildcard kernels/*/*.o.d)

CLEANFILES += kernels/*/*.nvcc.o kernels/*/*.emulated.o kernels/*/*.o.d
EXTRA_DIST += $(cuda_sources) $(emulator_sources) \
	kernels/cuda/backend.cuh kernels/cuda/cublas.cu kernels/cuda/cublas.cuh \
	kernels/emulator/cublasLt.h kernels/emulator/cublas_v2.h kernels/emulator/cuda_runtime.h
