"""The grammar of GDL, for Lark."""

from pathlib import Path

GRAMMAR_PATH = Path(__file__).with_name("gdl.lark")
