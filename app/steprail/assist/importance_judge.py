"""The quick judge, asked whether a step is important instead of whether it is correct."""

from collections.abc import Iterator
from pathlib import Path

from steprail.assist.judge import _file_hash, check_gguf, cores
from steprail.domain.rollouts import Judged
from steprail.domain.trace import Span, Trace, digest
from steprail.system.paths import bundled
from steprail.system.worker import Worker


class ImportanceJudge:
    def __init__(self, model: Path, context: int, background: bool) -> None:
        check_gguf(model)
        self.version, self._model = "", model
        self._prompt = bundled("resources", "prompts", "importance.toml").read_text("utf-8")
        self._worker = Worker(
            "model's process",
            "steprail.assist.quick:QuickJudge",
            *(str(model), max(1, cores() - background), context, self._prompt, ""),
            background=background,
        )

    def load(self) -> None:
        self._worker.call("ready")
        self.version = f"{_file_hash(self._model)[:16]} {digest(self._prompt)[:8]}"

    def marks(self, trace: Trace) -> Iterator[tuple[Span, Judged | None]]:
        """For each graded step; None for one that does not fit in the context."""
        self._worker.call("begin", trace.problem, [(trace.text_of(s), s.kind) for s in trace.steps])
        for index, step in enumerate(trace.steps):
            if step.graded:
                no = self._worker.call("verdict", index)
                yield step.span, no and Judged(round(1 - no[0], 6), self._model.name, self.version)

    def interrupt(self) -> None:
        self._worker.kill()

    def close(self) -> None:
        self._worker.close()
