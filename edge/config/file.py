"""Finding and reading the config file."""

import os
import tomllib
from collections.abc import Sequence
from pathlib import Path

from edge.config.names import host_name
from edge.config.validation import validated
from edge.settings import (
    Settings,
)
from firmware_bridge.errors import EdgeDiagError

SYSTEM_CONFIG = Path("/etc/edge-diag/gateway.toml")
SYSTEM_STATE_DIR = Path("/var/lib/edge-diag")
MAX_BYTES = 1_000_000
_MOST_LISTED = 100


class ConfigError(EdgeDiagError):
    """The config cannot be used as it stands."""


def find_config(given: Path | None) -> Path | None:
    if named := given or os.environ.get("EDGE_DIAG_CONFIG"):
        return Path(named)
    return SYSTEM_CONFIG if os.path.lexists(SYSTEM_CONFIG) else None


def load_settings(path: Path | None) -> Settings:
    """Read and validate a config. Paths in it are taken from its own folder. No file means the defaults."""
    if path is None:
        return Settings()
    settings, mistakes = read_config(path)
    refuse(mistakes, path)
    return settings


def read_config(path: Path) -> tuple[Settings, list[str]]:
    """What is sound in a config, and each mistake in the rest."""
    try:
        with path.open("rb") as stream:
            content = stream.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise ConfigError(f"{path}: over 1 MB, so not a config file. Check the path.")
        return validated(tomllib.loads(content.decode("utf-8-sig")), path.absolute().parent)
    except OSError as error:
        raise ConfigError(f"{path}: {error.strerror}. Check the path, and that you may read it.") from error
    except UnicodeDecodeError as error:
        raise ConfigError(f"{path}: not UTF-8 text. Save it as UTF-8.") from error
    except tomllib.TOMLDecodeError as error:
        raise ConfigError(f"{path}: not valid TOML: {error}. Text values need quotes.") from error


def refuse(mistakes: Sequence[str], path: Path | None = None) -> None:
    source = f"{path}: " if path else ""
    if len(mistakes) > 1:
        raise ConfigError("\n  ".join([f"{source}{len(mistakes)} mistakes:", *mistakes[:_MOST_LISTED]]))
    if mistakes:
        raise ConfigError(source + mistakes[0])


def gateway_name(settings: Settings) -> str:
    return settings.gateway or host_name()


def state_dir_of(settings: Settings, config: Path | None) -> Path:
    if named := settings.state_dir or os.environ.get("STATE_DIRECTORY"):
        return Path(named)
    if config and config.absolute() == SYSTEM_CONFIG:
        return SYSTEM_STATE_DIR
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state") / "edge-diag"
