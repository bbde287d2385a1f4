"""Work that was filed under the wrong student takes its manual marks to the right one."""

import shutil

from jaxcourse.grading.keeping.ledger import Entry, write_entry
from jaxcourse.grading.keeping.records import Records
from jaxcourse.grading.scoring.gradebook import cells_of
from jaxcourse.grading.scoring.manual_marks import NOTHING


def hand_over(records: Records, moves: dict[str, list[str]]) -> None:
    """`moves` has the owners of what each student holds. Grading puts the marks back in place."""
    gradebook, module = records.gradebook, records.module
    entries = {s: records.entry(s) for s in {*moves, *(o for to in moves.values() for o in to)}}
    carried = []
    for holder, owners in moves.items():
        old, submission = entries[holder], records.submission(holder)
        for key, cell in cells_of(submission).items() if submission else ():
            if key in old.marking.texts and (given := cell.given()) != NOTHING:
                carried += [(owner, key, old.marking.texts[key], given) for owner in owners]
        # An extension is the student's, whatever they handed in.
        entries[holder] = Entry(extension_seconds=old.extension_seconds)
        if submission and submission.extension:
            entries[holder].extension_seconds = submission.extension.total_seconds()
    for owner, key, text, given in carried:
        entries[owner].marking.shelved.setdefault(key, {})[text] = given
    for student, entry in entries.items():
        write_entry(gradebook, module, student, entry)
    gradebook.db.commit()
    for holder in moves:
        for step in (records.folder.autograded, records.folder.feedback):
            shutil.rmtree(step(module, holder), ignore_errors=True)
        if records.submission(holder):
            gradebook.remove_submission(module, holder)
