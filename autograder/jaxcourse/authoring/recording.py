"""Record how each known mistake behaves, so that the checks can recognise it in a student's answer.

An entry is kept for as long as its answer and its tests stay the same. So a build is quick, and
gives the same files on every machine, though the last digits of a new run would differ.
"""

import hashlib
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from jaxcourse.authoring.known_answers import KnownAnswer, known_answers, solutions
from jaxcourse.authoring.trials import Trial, needs, rounds, try_round
from jaxcourse.grading.execution.runner import Runner
from jaxcourse.layout import RECORD_NAME
from jaxcourse.notebooks.master import SKIP_TAG, Master, role_of
from jaxcourse.notebooks.records import Entry, read_record, record_text


def is_recorded(master: Master) -> bool:
    mistakes, stored = _mistakes(master), _stored(master)
    if not set(mistakes.values()) <= stored.keys():
        return False
    files = _files(master, mistakes, stored)
    return all(_text_at(path) == text for path, text in files.items())


def write_record(master: Master) -> None:
    """Run the mistakes that are new, or whose tests have changed, and write both records."""
    mistakes, stored = _mistakes(master), _stored(master)
    if new := [answer for answer, digest in mistakes.items() if digest not in stored]:
        with Runner() as runner, ThreadPoolExecutor(os.cpu_count()) as pool:
            batches = rounds(master, new)
            for trials in pool.map(lambda r: try_round(master, runner, r, True), batches):
                stored |= {mistakes[trial.answer]: _behaviour(trial) for trial in trials}
    for path, text in _files(master, mistakes, stored).items():
        if text is None:
            path.unlink(missing_ok=True)
        elif text != _text_at(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")


def _mistakes(master: Master) -> dict[KnownAnswer, str]:
    """Each answer that has a cause, with a digest of all that decides its behaviour."""
    ours = solutions(master)
    given = [
        cell.source
        for cell in master.notebook.cells
        if role_of(cell) == "given" and SKIP_TAG not in cell.metadata.get("tags", [])
    ]
    tests = {e.name: [test.source for test in e.tests] for e in master.exercises}

    def digest(answer: KnownAnswer) -> str:
        used = [ours[name] for name in sorted(needs(answer.source, ours) - {answer.exercise})]
        text = "\0".join([*given, *tests[answer.exercise], *used, answer.source])
        return hashlib.sha256(text.encode()).hexdigest()[:16]

    return {answer: digest(answer) for answer in known_answers(master) if answer.cause}


def _stored(master: Master) -> dict[str, Entry]:
    return {entry["digest"]: entry for entry in read_record(master.course.record(master.module))}


def _behaviour(trial: Trial) -> Entry:
    failures = [failure for failure in trial.failures if failure.for_authors]
    return {
        "visible": [failure.criterion for failure in failures if failure.failed_part == "visible"],
        "fails": {failure.criterion: failure.for_authors.behaviour for failure in failures},
    }


def _files(
    master: Master, mistakes: dict[KnownAnswer, str], stored: dict[str, Entry]
) -> dict[Path, str | None]:
    """The whole record, and the part for students, which holds nothing from a hidden test."""
    whole, public = [], []
    for answer, digest in mistakes.items():
        visible, fails = stored[digest]["visible"], stored[digest]["fails"]
        heading = {"exercise": answer.exercise, "cause": answer.cause}
        whole.append(heading | {"digest": digest, "visible": visible, "fails": fails})
        if visible:
            public.append(heading | {"fails": {name: fails[name] for name in visible}})
    return {
        master.course.record(master.module): record_text(whole) if whole else None,
        master.path.with_name(RECORD_NAME): record_text(public) if public else None,
    }


def _text_at(path: Path) -> str | None:
    return path.read_text(encoding="utf-8") if path.is_file() else None
