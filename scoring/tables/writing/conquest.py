"""Writes a score matrix as ConQuest's fixed-width data, with its labels and a command file."""

import re
import shutil
import tempfile
import zipfile
from itertools import count
from pathlib import Path

from scoring.cascade.records import Missing
from scoring.errors import OmethiError
from scoring.tables.problems import excerpt, listing
from scoring.tables.writing.formats import check_output, format_of, replacing
from scoring.tables.writing.matrices import WAITING, Matrix

FORMATS = ("zip", "dat", "cqc")
_LETTERS = {
    Missing.OMITTED: "o",
    Missing.NOT_REACHED: "r",
    Missing.NOT_ADMINISTERED: "n",
    Missing.INVALID: "i",
    WAITING: "w",
}


def write_conquest(path: Path, matrix: Matrix) -> None:
    """A .zip holds the three files. For a .dat or .cqc, the other two are written beside it."""
    zipped = format_of(path, FORMATS) == "zip"
    stem = re.sub(r"[^\w-]", "_", path.stem, flags=re.ASCII)
    if not zipped and stem != path.stem:
        raise OmethiError(f"{path.name}: ConQuest needs a name of plain letters, digits, - and _, such as {stem}.dat.")
    check_output(path, ())
    with tempfile.TemporaryDirectory(suffix=".partial", dir=path.parent) as scratch:
        files = _write_files(Path(scratch), stem, matrix)
        if zipped:
            with replacing(path) as draft, zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED) as archive:
                for file in files:
                    archive.write(file, file.name)
        for file in () if zipped else files:
            with replacing(path if file.suffix == path.suffix.lower() else path.with_name(file.name)) as draft:
                shutil.copyfile(file, draft)


def _write_files(folder: Path, stem: str, matrix: Matrix) -> list[Path]:
    scores = _scores(matrix)
    width = len(str(scores[-1]))
    data, labels, commands = (folder / f"{stem}.{extension}" for extension in ("dat", "nam", "cqc"))
    # The responses come first, so that their columns depend neither on the ids' length nor on their encoding.
    responses = {}
    for person in matrix.people:
        cells = (_LETTERS[score] if isinstance(score, str) else str(score) for score in matrix.scores(person))
        responses[person.id] = "".join(cell.rjust(width, "0" if cell.isdigit() else cell) for cell in cells)
    people, items = _words(list(responses)), _words(matrix.keys())
    end, longest = width * len(matrix.items), max((len(word.encode()) for word in people.values()), default=1)
    with data.open("w", encoding="utf-8", newline="\r\n") as file:
        file.writelines(f"{line} {people[person]}\n" for person, line in responses.items())
    if changed := [f"{excerpt(name)} is {word}" for name, word in (*items.items(), *people.items()) if name != word]:
        matrix.notes.append(f"ConQuest's names hold no spaces, quotes or semicolons, so {listing(changed, 5)}.")
    matrix.note_scales()
    names = (f"{number} {word}" for number, word in enumerate(items.values(), 1))
    labels.write_text("\n".join(["===> item", *names, ""]), encoding="utf-8", newline="\r\n")
    codes = ",".join(str(score).zfill(width) for score in scores)
    meanings = ", ".join(f"{letter} {kind.replace('_', ' ')}" for kind, letter in _LETTERS.items())
    lines = [
        f"/* Whatever is not under codes is missing: {meanings}. */",
        f"datafile {data.name};",
        f"format responses 1-{end} (a{width}) pid {end + 2}-{end + 1 + longest};",
        f"labels << {labels.name};",
        f"codes {codes};",
        f"score ({codes}) ({','.join(map(str, scores))}) ! items (1-{len(matrix.items)});",
        "model item + item*step;" if len(scores) > 2 else "model item;",
        "estimate;",
        f"show >> {stem}.shw;",
        f"itanal >> {stem}.itn;",
    ]
    commands.write_text("\n".join([*lines, ""]), encoding="ascii", newline="\r\n")
    return [data, labels, commands]


def _scores(matrix: Matrix) -> list[int]:
    scores = {0, 1}
    for item in matrix.items:
        for score in (code.score for code in item.codes if code.score is not None):
            if score < 0 or score != int(score):
                raise OmethiError(
                    f"Item {item.key} has the score {score:g}, and ConQuest takes whole scores from 0. "
                    "Give its codes such scores, or export the scores layout."
                )
            scores.add(int(score))
    return sorted(scores)


def _words(names: list[str]) -> dict[str, str]:
    """A distinct word for each name. A name that is one already keeps it."""
    words, taken = {}, set(names)
    for name in names:
        word = base = re.sub(r"[\s\"';]", "_", name)
        copies = count(2)
        while word != name and word in taken:
            word = f"{base}_{next(copies)}"
        taken.add(word)
        words[name] = word
    return words
