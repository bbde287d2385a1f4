"""Let a second Unix user run this Python."""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path


def link_or_copy(source, target):
    try:
        os.link(os.path.realpath(source), target)
    except OSError:
        shutil.copy2(source, target)


def mirror(source, target, *left_out):
    """Hard links are quick, but share their files: change nothing that this has made."""
    ignore = shutil.ignore_patterns(*left_out)
    shutil.copytree(source, target, ignore=ignore, copy_function=link_or_copy, dirs_exist_ok=True)


def install_for_everyone(folder, edition):
    """This Python and its packages again, since the originals may lie where only root can go.

    Its jaxcourse is that in `edition`. Returns the variables that select it.
    """
    base, prefix = folder / "python", folder / "env"
    library = Path(sysconfig.get_path("stdlib"))
    mirror(library, base / library.relative_to(sys.base_prefix), "site-packages", "test")
    for part in ("bin", "lib"):
        (base / part).mkdir(exist_ok=True)
    link_or_copy(sys.executable, base / "bin/python")
    for shared in Path(sys.base_prefix, "lib").glob("*.so*"):
        if shared.is_file():
            link_or_copy(shared, base / "lib" / shared.name)
    variables = {"PATH": f"{prefix / 'bin'}:{os.defpath}", "LD_LIBRARY_PATH": str(base / "lib")}
    venv = [base / "bin/python", "-m", "venv", "--without-pip", prefix]
    subprocess.run(venv, env=variables, check=True)

    [packages] = prefix.glob("lib/*/site-packages")
    mirror(sysconfig.get_path("purelib"), packages, "*jaxcourse*.pth", "jaxcourse")
    (packages / "jaxcourse.pth").write_text(str(edition / "autograder"))
    for part in ("etc/jupyter", "share/jupyter"):
        mirror(Path(sys.prefix, part), prefix / part)
    return variables
