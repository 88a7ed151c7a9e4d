"""Measures what the scheduler costs, by running each of the benchmarks that it names."""

import argparse
import subprocess
import sys
from pathlib import Path

# Each part's program, and the options that are passed on to it.
PARTS = {
    "submitting": ("submit.py", ["rounds"]),
    "replanning": ("replan.py", ["jobs"]),
    "heartbeats": ("heartbeats.py", ["agents"]),
    "staging": ("staging.py", ["mebibytes"]),
    "logs": ("logs.py", []),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--rounds", nargs=1, help="of submissions to each system")
    parser.add_argument("--jobs", nargs="+", help="to re-plan")
    parser.add_argument("--agents", nargs=1, help="at most 254")
    parser.add_argument("--mebibytes", nargs=1, help="to stage")
    given = vars(parser.parse_args())
    for part in given["only"]:
        program, names = PARTS[part]
        flags = [word for name in names if given[name] for word in (f"--{name}", *given[name])]
        subprocess.run([sys.executable, "-B", Path(__file__).with_name(program), *flags], check=True)


if __name__ == "__main__":
    main()
