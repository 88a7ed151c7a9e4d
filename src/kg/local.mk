noinst_LTLIBRARIES += libkg.la
libkg_la_SOURCES = \
	src/kg/best.c src/kg/best.h \
	src/kg/cells.c src/kg/cells.h \
	src/kg/checkpoint.c src/kg/checkpoint.h \
	src/kg/command.h \
	src/kg/compute.c src/kg/compute.h \
	src/kg/dataset.c src/kg/dataset.h \
	src/kg/digest.c src/kg/digest.h \
	src/kg/holdout.c src/kg/holdout.h \
	src/kg/known.c src/kg/known.h \
	src/kg/layout.c src/kg/layout.h \
	src/kg/lines.c src/kg/lines.h \
	src/kg/lookup.c src/kg/lookup.h \
	src/kg/memory.c src/kg/memory.h \
	src/kg/model_folder.c src/kg/model_folder.h \
	src/kg/names.c src/kg/names.h \
	src/kg/ntriples.c src/kg/ntriples.h \
	src/kg/out_file.c src/kg/out_file.h \
	src/kg/parameters.c src/kg/parameters.h \
	src/kg/progress.c src/kg/progress.h \
	src/kg/random.c src/kg/random.h \
	src/kg/safetensors.c src/kg/safetensors.h \
	src/kg/selftest.c \
	src/kg/table.c src/kg/table.h \
	src/kg/tensor.c src/kg/tensor.h \
	src/kg/times.c src/kg/times.h \
	src/kg/train_command.c src/kg/train_command.h \
	src/kg/training.c src/kg/training.h \
	src/kg/triples_file.c src/kg/triples_file.h \
	src/kg/unicode.c src/kg/unicode.h \
	src/kg/vocabulary.c src/kg/vocabulary.h \
	src/kg/complex/evaluate.c src/kg/complex/evaluate.h \
	src/kg/complex/feed.c src/kg/complex/feed.h \
	src/kg/complex/model.c src/kg/complex/model.h \
	src/kg/complex/predict.c \
	src/kg/complex/prior.c src/kg/complex/prior.h \
	src/kg/complex/train.c \
	src/kg/complex/trainer.c src/kg/complex/trainer.h \
	src/kg/discover/paths.c src/kg/discover/paths.h src/kg/discover/hypothesis.h \
	src/kg/discover/report.c src/kg/discover/report.h src/kg/discover/report_html.c \
	src/kg/graph/commands.c src/kg/graph/scorer.h src/kg/graph/shape.h \
	src/kg/graph/baselines.c src/kg/graph/baselines.h \
	src/kg/graph/branch.c src/kg/graph/branch.h \
	src/kg/graph/counts.c src/kg/graph/counts.h \
	src/kg/graph/encoder.c src/kg/graph/encoder.h \
	src/kg/graph/evaluate.c src/kg/graph/evaluate.h \
	src/kg/graph/exercise.c src/kg/graph/exercise.h \
	src/kg/graph/input.c src/kg/graph/input.h \
	src/kg/graph/layers.c src/kg/graph/layers.h \
	src/kg/graph/model.c src/kg/graph/model.h \
	src/kg/graph/ranking.c src/kg/graph/ranking.h \
	src/kg/graph/sage.c src/kg/graph/sage.h \
	src/kg/graph/sampler.c src/kg/graph/sampler.h \
	src/kg/graph/stored.c src/kg/graph/stored.h \
	src/kg/graph/timeline.c src/kg/graph/timeline.h \
	src/kg/graph/trainer.c src/kg/graph/trainer.h \
	src/kg/graph/uploads.h \
	src/kg/pairs/answers.c src/kg/pairs/answers.h \
	src/kg/pairs/log_softmax.c src/kg/pairs/log_softmax.h \
	src/kg/pairs/metrics.c src/kg/pairs/metrics.h \
	src/kg/pairs/pairs.c src/kg/pairs/pairs.h \
	src/kg/pairs/queries.c src/kg/pairs/queries.h \
	src/kg/pairs/rows.c src/kg/pairs/rows.h
libkg_la_CPPFLAGS = $(AM_CPPFLAGS) $(CRYPTO_CFLAGS) $(UTF8PROC_CFLAGS) $(ZLIB_CFLAGS)
libkg_la_CFLAGS = $(AM_CFLAGS) $(OPENMP_CFLAGS)
libkg_la_LIBADD = $(CRYPTO_LIBS) $(CSV_LIBS) $(UTF8PROC_LIBS) $(ZLIB_LIBS)

# What a program with eros-kg's commands links, besides a CUDA back end.
kg_libraries = libkg.la libkernels.la libmodel.la libbase.la

bin_PROGRAMS += eros-kg
eros_kg_SOURCES = src/kg/main.c
eros_kg_LDADD = $(kg_libraries) $(cuda_backend) $(CUDA_LIBS)
