# Benchmarks of eros-kg beside PyTorch. EROS_TEST_DATA names the folder of data sets.
bench_programs = eros-kg tests/reference/network
bench_options = --program $(abs_top_builddir)/eros-kg --data "$$EROS_TEST_DATA" $(BENCH_FLAGS)

$(REFERENCE_ENV)/bench-installed.txt: $(srcdir)/tests/bench/requirements.txt \
		$(REFERENCE_ENV)/installed.txt
	$(@D)/bin/uv pip install --quiet --python $(@D)/bin/python --requirement $< \
		--constraint $(@D)/installed.txt
	cp $< $@

bench: $(bench_programs) $(REFERENCE_ENV)/bench-installed.txt
	@$(reference_python) $(srcdir)/tests/bench/table.py $(bench_options)

bench-complex bench-discover bench-graph: eros-kg $(REFERENCE_ENV)/installed.txt
	$(reference_python) $(srcdir)/tests/bench/$(@:bench-%=%).py $(bench_options)

bench-scale: eros-kg $(REFERENCE_ENV)/installed.txt
	$(reference_python) $(srcdir)/tests/bench/scale.py --program ./eros-kg $(BENCH_FLAGS)

bench-discover-scale: eros-kg $(REFERENCE_ENV)/installed.txt
	$(reference_python) $(srcdir)/tests/bench/discover_scale.py --program ./eros-kg $(BENCH_FLAGS)

bench-lora-nodes: stage
	PATH='$(stage)$(bindir)':"$$PATH" python3 -B $(srcdir)/tests/bench/lora_nodes.py $(BENCH_FLAGS)

phony_targets += bench-lora-nodes
EXTRA_DIST += tests/bench/lora_nodes.py

# The demo's data.
wordnet/train.tsv: $(srcdir)/src/sandbox/demo/glosses.awk
	$(MKDIR_P) $(@D)
	awk -v out=$(@D) -f $< /usr/share/wordnet/data.noun /usr/share/wordnet/data.noun

# These use the machine's own PyTorch, since they must need no network.
gpu_bench_programs = $(bench_programs) tests/kg/tiny_model

bench-gpu: $(gpu_bench_programs) wordnet/train.tsv
	EROS_BUILD=$(abs_top_builddir) $(srcdir)/tests/bench/gpu.sh $(BENCH_FLAGS)

eros-bench.tar.gz: $(gpu_bench_programs) wordnet/train.tsv
	$(srcdir)/tests/bench/pack.sh $@ wordnet $(gpu_bench_programs)

phony_targets += bench-discover bench-discover-scale
phony_targets += bench bench-complex bench-graph bench-scale bench-gpu eros-bench.tar.gz
CLEANFILES += eros-bench.tar.gz wordnet/*.tsv

EXTRA_DIST += \
	tests/bench/commands.py tests/bench/complex.py tests/bench/complex_peers.py \
	tests/bench/discover.py tests/bench/discover_scale.py \
	tests/bench/generate_graph.py tests/bench/gpu-requirements.txt tests/bench/gpu.sh \
	tests/bench/graph.py tests/bench/graph_peer.py tests/bench/llama_cpp_peer.py \
	tests/bench/pack.sh tests/bench/requirements.txt \
	tests/bench/results.py tests/bench/scale.py tests/bench/table.py tests/bench/text_in_turn.py \
	tests/bench/text_measures.py tests/bench/text_peers.py tests/bench/text_worker.py \
	tests/bench/time_to_mrr.py tests/bench/training.py tests/bench/with-munged.sh
