"""Writing the static site."""

import re
from pathlib import Path

from core.errors import InputError
from core.files import make_folder, writing
from visualizer.cli.output import progress_bar, remark
from visualizer.export.site import site_files
from visualizer.tuning import tune_process


def publish(out: Path, lessons: Path | None, force: bool) -> None:
    """Nothing is written until all is made, and nothing but an earlier site's own files is replaced."""
    if not force and any((out / name).exists() for name in ("index.html", "views")):
        raise InputError(
            f"{out} already has an index.html or views. Choose another folder, or replace them with --force."
        )
    tune_process()
    make_folder(out)
    with progress_bar() as progress:
        files = dict(progress.track(site_files(lessons), description="Pictures"))
    (out / "views").mkdir(exist_ok=True)
    for name, data in files.items():
        with writing(out / name, overwrite=True) as file:
            file.write(data)
    for old in (out / "views").iterdir():
        if re.fullmatch(r"[0-9a-f]{12}\.js", old.name) and f"views/{old.name}" not in files:
            old.unlink()
    remark(f"Wrote {len(files)} files, {sum(map(len, files.values())) / 10**6:.1f} MB. Open {out / 'index.html'}")
