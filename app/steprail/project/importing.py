"""Importing files: all of them or, on an error, nothing."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from steprail.domain.errors import InputError, SteprailError
from steprail.domain.settings import Settings
from steprail.domain.work import Dossier
from steprail.formats import potato_config
from steprail.formats.containers import files_in
from steprail.formats.readers import FORMATS as FORMATS
from steprail.formats.readers import open_traces
from steprail.formats.readers.base import Attachment
from steprail.formats.readers.base import ReadOptions as ReadOptions
from steprail.formats.records import BadRecord, Broken
from steprail.project.intake import ImportReport as ImportReport
from steprail.project.intake import Intake, with_steps
from steprail.project.project import OnProgress, Project, quiet


@dataclass(frozen=True)
class ImportOptions:
    read: ReadOptions = field(default_factory=ReadOptions)
    strategy: str | None = None
    gold: bool = False
    skip_bad: bool = False
    config: Path | None = None
    """A Potato task's YAML."""


def import_files(
    project: Project,
    paths: Sequence[Path],
    options: ImportOptions | None = None,
    on_progress: OnProgress = quiet,
) -> ImportReport:
    options = options or ImportOptions()
    report = ImportReport()
    try:
        with project.db.write() as connection:
            read = options.read
            if options.config:
                config = potato_config.read(options.config)
                try:
                    project.configure(config.settings)
                except SteprailError as error:
                    raise InputError(options.config, None, str(error)) from error
                report.notices += [f"{options.config}: {notice}" for notice in config.notices]
                paths = paths or config.files
                read = replace(
                    read, **{k: v for k, v in config.keys.items() if not getattr(read, k)}
                )
            read = replace(read, allow_neutral=project.settings.allow_neutral)
            intake = Intake(connection, _cutting(project.settings, options), options.gold, report)
            files = _expand(paths, report.notices)
            for done, path in enumerate(files):
                for fraction in _import_file(path, read, intake, options.skip_bad):
                    on_progress((done + fraction) / len(files), f"{report.traces:,} traces")
            intake.finish()
            if report.skipped and not report.records:
                raise SteprailError(f"No record could be read. The first: {report.skipped[0]}")
    except BaseException:
        project.reload()
        raise
    return report


def _import_file(path: Path, read: ReadOptions, intake: Intake, skip_bad: bool) -> Iterator[float]:
    """Yields the fraction read, now and then."""
    report = intake.report

    def refuse(error: InputError) -> None:
        if not skip_bad:
            raise error
        report.skip(str(error))

    try:
        with open_traces(path, read) as file:
            for count, item in enumerate(file):
                if isinstance(item, Broken):
                    refuse(InputError(path, item.place, f"{item.cause}."))
                    continue
                try:
                    intake.take(item[1])
                except BadRecord as error:
                    refuse(InputError(path, item[0], f"{error}."))
                if count % 100 == 0:
                    yield file.source.fraction_read
            if layout := file.layout():
                report.fields[path] = layout.keys
            report.notices += [f"{path}: {notice}" for notice in dict.fromkeys(file.notices)]
    except InputError as error:
        refuse(error)


def _cutting(settings: Settings, options: ImportOptions) -> Settings:
    return settings.updated({"strategy": options.strategy}) if options.strategy else settings


def _expand(paths: Iterable[Path], notices: list[str]) -> list[Path]:
    files = []
    for path in paths:
        taken, left = files_in(path) if path.is_dir() else ([path], [])
        if not taken:
            raise InputError(path, None, "the folder holds no file of traces.")
        if left:
            names = ", ".join(file.name for file in left[:10]) + ", …" * (len(left) > 10)
            notices.append(f"{path}: these are not files of traces and were left out: {names}")
        files += taken
    if not files:
        raise SteprailError("Name a file to import, or a --config that lists data_files.")
    return files


class Preview(NamedTuple):
    fields: list[str]
    """The keys that the file's first records have."""
    mapping: dict[str, str]
    dossiers: list[Dossier]
    notices: list[str]
    error: str


def preview(path: Path, settings: Settings, options: ImportOptions, count: int = 3) -> Preview:
    """How the start of a file, or of a folder's first file, would be read. Nothing is written."""
    found = Preview([], {}, [], [], "")
    try:
        path = _expand([path], found.notices)[0]
        with open_traces(path, options.read) as file:
            found.fields.extend(file.fields)
            if layout := file.layout():
                found.mapping.update(layout.keys)
            for item in islice(file, count):
                if isinstance(item, Broken):
                    found = found._replace(error=f"{path.name}, {item.place}: {item.cause}.")
                elif isinstance(read := item[1], Attachment):
                    found.dossiers.extend([Dossier(read.trace)] if read.trace else [])
                else:
                    found.dossiers.append(with_steps(read, _cutting(settings, options))[0])
            found.notices.extend(file.notices)
    except InputError as error:
        return found._replace(error=f"{path.name}: {error.cause}")
    except BadRecord as error:
        return found._replace(error=f"{path.name}: {error}.")
    return found
