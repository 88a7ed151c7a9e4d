# `make check-reference` compares with PyTorch, tokenizers, transformers and PEFT. They are a
# download of several GB, so they live in an environment of their own, outside `make check`.
REFERENCE_ENV = $(abs_top_builddir)/reference-env

reference_programs = \
	tests/reference/network tests/reference/network-emulated tests/reference/tokenize
check_PROGRAMS += $(reference_programs)
tests_reference_network_LDADD = $(kg_libraries) $(cuda_backend) $(CUDA_LIBS)
tests_reference_network_emulated_SOURCES = tests/reference/network.c
tests_reference_network_emulated_LDADD = $(kg_libraries) $(emulated_backend)
tests_reference_tokenize_LDADD = $(kg_libraries) $(emulated_backend)

# The system's Python is the one that the sandbox's nodes see. uv unpacks several times as fast as pip.
$(REFERENCE_ENV)/installed.txt: $(srcdir)/tests/reference/requirements.txt
	test -x $(@D)/bin/pip || /usr/bin/python3 -m venv $(@D)
	$(@D)/bin/pip install --quiet uv==0.13.15
	$(@D)/bin/uv pip install --quiet --python $(@D)/bin/python --requirement $<
	$(@D)/bin/python -c 'import peft' # compiles what the tests load, once
	cp $< $@

reference_python = EROS_BUILD=$(abs_top_builddir) PYTHONDONTWRITEBYTECODE=1 \
	PYTHONPATH=$(abs_top_srcdir)/tests/reference $(REFERENCE_ENV)/bin/python

check-reference: stage $(reference_programs) $(REFERENCE_ENV)/installed.txt
	$(reference_python) -m pytest -p no:cacheprovider -q -rP $(srcdir)/tests/reference
	REFERENCE_ENV='$(REFERENCE_ENV)' $(BATS_LOG_COMPILER) $(AM_BATS_LOG_FLAGS) \
		$(srcdir)/tests/reference/pytorch.bats

bench-text: tests/reference/network $(REFERENCE_ENV)/installed.txt
	$(reference_python) $(srcdir)/tests/bench/text.py $(BENCH_FLAGS)

bench-one-subject: eros-kg
	python3 $(srcdir)/tests/bench/one_subject.py --program ./eros-kg $(BENCH_FLAGS)

bench-split: eros-kg
	EROS_BUILD=$(abs_top_builddir) $(srcdir)/tests/bench/with-munged.sh \
		python3 $(srcdir)/tests/bench/split.py --program ./eros-kg $(BENCH_FLAGS)

phony_targets += check-reference bench-text bench-one-subject bench-split

EXTRA_DIST += \
	tests/bench/one_subject.py tests/bench/split.py tests/bench/text.py \
	tests/reference/conftest.py tests/reference/peer.py tests/reference/programs.py \
	tests/reference/pytorch.bats tests/reference/requirements.txt tests/reference/test_network.py \
	tests/reference/test_tokenizer.py
