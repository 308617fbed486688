"""How an export says that its language cannot say something exactly."""

from gdl.errors import Diagnostic, GDLError
from gdl.language.syntax import Located


def refusal(language: str, what: str, hint: str, where: Located) -> GDLError:
    return GDLError((Diagnostic(f"{language} cannot express {what}", hint, where.span),))
