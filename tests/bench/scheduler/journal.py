"""What work.sbatch notes about its attempts and checkpoints, in a file that both nodes share."""

from dataclasses import dataclass, field
from pathlib import Path


@dataclass
class Start:
    time: float
    resumed: str  # the id of a save
    host: str
    node_count: int


@dataclass
class Save:
    """A checkpoint: its parent's work, and that done from `worked_from` until `begun`."""

    id: str
    parent: str
    worked_from: float
    begun: float
    node_count: int
    written: float | None = None
    committed: float | None = None


@dataclass
class Journal:
    starts: list[Start] = field(default_factory=list)
    saves: dict[str, Save] = field(default_factory=dict)
    last: str | None = None  # the save with which the job ended

    def commits(self) -> list[tuple[float, Save]]:
        return [(save.committed, save) for save in self.saves.values() if save.committed]

    def ancestry(self, newest: str) -> list[Save]:
        """The saves whose work this one holds, itself first."""
        chain = []
        while newest != "0":
            chain.append(self.saves[newest])
            newest = chain[-1].parent
        return chain


def read_journal(path: Path) -> Journal:
    journal = Journal()
    for line in path.read_text().splitlines():
        match line.split():
            case ["start", _, "damaged", host, _]:
                raise RuntimeError(f"{host} was given a damaged checkpoint")
            case ["start", time, resumed, host, count]:
                journal.starts.append(Start(float(time), resumed, host, int(count)))
            case ["save", time, name, parent, since, count]:
                journal.saves[name] = Save(name, parent, float(since), float(time), int(count))
            case ["written", time, name]:
                journal.saves[name].written = float(time)
            case ["committed", time, name]:
                journal.saves[name].committed = float(time)
            case ["end", _, name]:
                journal.last = name
    return journal
