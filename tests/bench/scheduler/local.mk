# All need root. Give options in BENCH_FLAGS; --help lists them.
run_scheduler_bench = PATH='$(stage)$(bindir)':"$$PATH" python3 -B $(srcdir)/tests/bench/scheduler

.PHONY: bench-failover bench-growth bench-overhead bench-owner bench-trace
.PHONY: bench-card
bench-card: stage $(FAKE_NVML)
	$(run_scheduler_bench)/card.py tests/unit/fake-nvml/.libs/libnvidia-ml.so.1
bench-failover: stage
	$(run_scheduler_bench)/failover.py $(BENCH_FLAGS)
bench-growth: stage
	$(run_scheduler_bench)/growth.py $(BENCH_FLAGS)
bench-overhead: stage
	$(run_scheduler_bench)/overhead.py $(BENCH_FLAGS)
bench-owner: stage
	$(run_scheduler_bench)/owner.py $(BENCH_FLAGS)
bench-trace: stage
	$(run_scheduler_bench)/power_trace.py $(BENCH_FLAGS)

EXTRA_DIST += \
	tests/bench/scheduler/agents.py \
	tests/bench/scheduler/card.py \
	tests/bench/scheduler/cluster.py \
	tests/bench/scheduler/failover.py \
	tests/bench/scheduler/growth.py \
	tests/bench/scheduler/journal.py \
	tests/bench/scheduler/logs.py \
	tests/bench/scheduler/overhead.py \
	tests/bench/scheduler/owner.py \
	tests/bench/scheduler/owner_load.c \
	tests/bench/scheduler/power_trace.py \
	tests/bench/scheduler/systems.py \
	tests/bench/scheduler/work.sbatch
