"""A file of settings: values for several notebooks at once, and a section for each one's own."""

from pathlib import Path
from typing import Any, NamedTuple

import yaml

from paperlib.notebook import project
from paperlib.notebook.project import RunError


class Setting(NamedTuple):
    value: Any  # as text, which takes the type of its parameter later
    place: str = ""  # the file and the line, unless it is from the command line


class Settings(NamedTuple):
    shared: dict[str, Setting] = {}
    sections: dict[Path, dict[str, Setting]] = {}


def read(name: str | Path) -> Settings:
    path = Path(name).expanduser()
    if not path.is_file():
        example = project.root() / "examples" / "paper.yaml"
        raise RunError(f"there is no file {str(name)!r}; to make one, copy and edit {example}")
    try:
        top = yaml.compose(path.read_bytes(), yaml.SafeLoader)
    except yaml.YAMLError as error:
        problem = " ".join(str(error).replace('"<byte string>"', str(path)).split())
        raise RunError(f"{path} is no YAML ({problem}); write lines such as kappa: 0.5") from None
    if not (entries := _entries(path, top)):
        raise RunError(f"{path} has no settings; write lines such as kappa: 0.5")
    settings = Settings({}, {})
    for key, place, node in entries:
        try:
            [notebook] = project.choose_notebooks([key])
        except RunError as error:
            if key.endswith(".ipynb"):
                raise RunError(f"{place}: {error}") from None
            settings.shared[key] = Setting(_as_text(node), place)
            continue
        if notebook in settings.sections:
            raise RunError(f"{place}: {notebook.stem} has a section already; join the two")
        own = _entries(path, node)
        settings.sections[notebook] = {name: Setting(_as_text(x), at) for name, at, x in own}
    return settings


def _entries(path: Path, node: Any) -> list[tuple[str, str, Any]]:
    """Each name of a mapping, with its place and its value. YAML would keep only a name's last."""
    if node is None or _as_text(node) is None:
        return []
    if not isinstance(node, yaml.MappingNode):
        place = f"{path}, line {node.start_mark.line + 1}"
        raise RunError(f"{place}: write a name and its value on each line, as in kappa: 0.5")
    entries = [(str(k.value), f"{path}, line {k.start_mark.line + 1}", x) for k, x in node.value]
    for position, (name, place, _) in enumerate(entries):
        if name in [earlier for earlier, *_ in entries[:position]]:
            raise RunError(f"{place}: {name} is given twice; keep one")
    return entries


def _as_text(node: Any) -> Any:
    """YAML's own types would make False of the label no, and 1.1 of the label 1.10."""
    if isinstance(node, yaml.MappingNode):
        return {str(key.value): _as_text(value) for key, value in node.value}
    if isinstance(node, yaml.SequenceNode):
        return [_as_text(item) for item in node.value]
    return None if node.tag.endswith(":null") else node.value
