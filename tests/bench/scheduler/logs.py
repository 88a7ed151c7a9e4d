"""Measures how far a job's log on the controller lags behind the job."""

from cluster import print_table, running, shell, write_script


def main() -> None:
    with running(()) as cluster:
        write_script(cluster, "#EROS promote\nfor _ in {1..100}; do date +%s.%N; sleep 0.1; done")
        stamp = "while read -r sent; do echo $sent $EPOCHREALTIME; done"
        follow = f"touch log; sbatch -QW -o log job.sh & tail -f --pid=$! log | {stamp}"
        pairs = [line.split() for line in shell(cluster, follow).splitlines()]
    assert len(pairs) == 100, pairs
    lag = max(float(seen) - float(sent) for sent, seen in pairs)
    print_table([("Measure", "Result"), ("Longest lag of the log", f"{lag:.2f} s")])


if __name__ == "__main__":
    main()
