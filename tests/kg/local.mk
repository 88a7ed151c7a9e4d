# eros-kg with the emulator as its card.
check_PROGRAMS += tests/kg/eros-kg-emulated
tests_kg_eros_kg_emulated_SOURCES = $(eros_kg_SOURCES)
tests_kg_eros_kg_emulated_LDADD = $(kg_libraries) $(emulated_backend)

check_PROGRAMS += tests/kg/units
TESTS += tests/kg/units
tests_kg_units_LDADD = $(kg_libraries) $(emulated_backend) $(CMOCKA_LIBS)

check_PROGRAMS += tests/kg/text_units tests/kg/tiny_model
TESTS += tests/kg/text_units
tests_kg_text_units_LDADD = $(tests_kg_units_LDADD)
tests_kg_tiny_model_LDADD = $(kg_libraries) $(emulated_backend)

check_PROGRAMS += tests/kg/graph_units
TESTS += tests/kg/graph_units
tests_kg_graph_units_LDADD = $(tests_kg_units_LDADD)

check_PROGRAMS += tests/kg/parallel_units
TESTS += tests/kg/parallel_units
tests_kg_parallel_units_LDADD = $(tests_kg_units_LDADD)

check_PROGRAMS += tests/kg/report_units
TESTS += tests/kg/report_units
tests_kg_report_units_LDADD = $(tests_kg_units_LDADD)

kg_fuzz_targets = tests/fuzz/gradients tests/fuzz/model tests/fuzz/ntriples \
	tests/fuzz/safetensors tests/fuzz/split tests/fuzz/tokenizer tests/fuzz/triples
check_PROGRAMS += $(kg_fuzz_targets)
TESTS += $(kg_fuzz_targets)
kg_fuzz_libraries = libfuzz.la $(kg_libraries) $(cuda_backend) $(CUDA_LIBS)
tests_fuzz_gradients_LDADD = $(kg_fuzz_libraries)
tests_fuzz_model_LDADD = libfit.la $(kg_fuzz_libraries)
tests_fuzz_ntriples_LDADD = $(kg_fuzz_libraries)
tests_fuzz_safetensors_LDADD = $(kg_fuzz_libraries)
tests_fuzz_split_LDADD = $(kg_fuzz_libraries)
tests_fuzz_tokenizer_LDADD = $(kg_fuzz_libraries)
tests_fuzz_triples_LDADD = $(kg_fuzz_libraries)

KG_TESTS = \
	tests/kg/checkpoint.bats \
	tests/kg/columns.bats \
	tests/kg/complex.bats \
	tests/kg/discover.bats \
	tests/kg/graph.bats \
	tests/kg/holdout.bats \
	tests/kg/inputs.bats \
	tests/kg/prompts.bats \
	tests/kg/queries.bats \
	tests/kg/report.bats \
	tests/kg/text.bats

TESTS += $(KG_TESTS)
EXTRA_DIST += $(KG_TESTS) tests/kg/helpers.bash tests/kg/text_helpers.bash \
	tests/kg/split-version-1 tests/kg/text-version-1
