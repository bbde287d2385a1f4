"""The nbgrader configuration of a course folder."""

from pathlib import Path
from typing import TypeVar

from nbgrader.coursedir import CourseDirectory
from traitlets import TraitError
from traitlets.config import Config, Configurable

from jaxcourse.config_files import CONFIG_NAME, read_config
from jaxcourse.errors import CourseError
from jaxcourse.grading.keeping.late_policy import LatePolicy
from jaxcourse.limits import Limits

Settings = TypeVar("Settings", bound=Configurable)


def load_config(root: Path) -> Config:
    """The folder's configuration, with its settings checked."""
    config = read_config(root)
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
