"""The nbgrader configuration of a course folder."""

import traceback
from pathlib import Path
from typing import TypeVar

from jupyter_core.paths import jupyter_config_path
from nbgrader.coursedir import CourseDirectory
from traitlets import TraitError
from traitlets.config import Config, Configurable, PyFileConfigLoader

from jaxcourse.errors import CourseError
from jaxcourse.grading.late_policy import LatePolicy
from jaxcourse.limits import Limits

CONFIG_NAME = "nbgrader_config.py"
Settings = TypeVar("Settings", bound=Configurable)


def load_config(root: Path) -> Config:
    """What nbgrader would load in `root`. Unlike nbgrader, it never falls back on the defaults."""
    config = Config()
    for folder in [*reversed(jupyter_config_path()), str(root)]:
        path = Path(folder, CONFIG_NAME)
        if path.is_file():
            try:
                config.merge(PyFileConfigLoader(CONFIG_NAME, path=folder).load_config())
            except (Exception, SystemExit) as error:
                raise CourseError(f"{path} cannot be loaded: {describe(error)}") from None
    config.CourseDirectory.root = str(root)
    try:
        limits_from(config)
        _checked(LatePolicy, config)
        CourseDirectory(config=config)
    except TraitError as error:
        raise CourseError(f"{root / CONFIG_NAME} has a bad setting: {error}") from None
    return config


def limits_from(config: Config) -> Limits:
    return _checked(Limits, config)


def _checked(kind: type[Settings], config: Config) -> Settings:
    """traitlets only warns of a misspelt name, and the default would then decide marks."""
    name, known = kind.__name__, kind.class_trait_names(config=True)
    if unknown := sorted(set(config[name]) - set(known)):
        raise TraitError(f"there is no {name}.{unknown[0]}; there are {', '.join(known)}.")
    return kind(config=config)


def describe(error: BaseException) -> str:
    if isinstance(error, SyntaxError):
        return f"{error.msg}, at line {error.lineno}"
    return traceback.format_exception_only(error)[-1].strip()
