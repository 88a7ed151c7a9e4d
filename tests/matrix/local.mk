TESTS += tests/matrix/imports.bats

# All need root.
.PHONY: bench-replan bench-submit check-leaks
bench-replan bench-submit: bench-%: stage
	$(run_scheduler_bench)/$*.py $(BENCH_FLAGS)
check-leaks: stage
	$(BATS_LOG_COMPILER) --print-output-on-failure --show-output-of-passing-tests \
		$(srcdir)/tests/matrix/leaks.bats

EXTRA_DIST += \
	tests/bench/scheduler/replan.py \
	tests/bench/scheduler/submit.py \
	tests/matrix/debian-root \
	tests/matrix/imports.bats \
	tests/matrix/leaks.bats \
	tests/matrix/run
