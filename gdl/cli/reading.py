"""Reading DATA for the GDL file that a command was given."""

from typing import TYPE_CHECKING, Any

from gdl.language.syntax import Document, ModelTree

if TYPE_CHECKING:
    from gdl.graphs.dataset import Dataset


def read_for(source: str, document: Document, read: dict[str, Any]) -> "Dataset":
    from gdl.readers.load import load_for_model, load_for_programs

    if isinstance(document, ModelTree):
        return load_for_model(source, document, **read)
    return load_for_programs(source, document, **read)
