"""What RDKit does to each molecule. Helper processes run these, so this file imports little."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar

from rdkit import Chem, rdBase

MAX_SMILES_CHARACTERS = 10_000
_MAX_SCAFFOLD_ATOMS = 500

Result = TypeVar("Result")

_FULL, _BARE = Chem.SmilesParserParams(), Chem.SmilesParserParams()
_FULL.parseName = False  # or "C C" would be methane, named C
_BARE.sanitize = _BARE.removeHs = False
_STEREO_OR_HYDROGEN_ATOM = re.compile(r"[@/\\ ]|\[\d*[H#]")
_CARBON = Chem.MolFromSmarts("[#6]")


def each(work: tuple[Callable[[str], Result], Sequence[str]]) -> list[Result]:
    function, texts = work
    with rdBase.BlockLogs():
        return list(map(function, texts))


def parse(smiles: str) -> Any:
    # RDKit stops reading, without complaint, at characters that it does not know.
    plain = 0 < len(smiles) <= MAX_SMILES_CHARACTERS and smiles.isascii() and smiles.isprintable()
    if not plain:
        return None
    if _STEREO_OR_HYDROGEN_ATOM.search(smiles):
        return Chem.MolFromSmiles(smiles, _FULL)
    molecule = Chem.MolFromSmiles(smiles, _BARE)  # looking for those two is a seventh of RDKit's work
    return None if molecule is None or Chem.SanitizeMol(molecule, catchErrors=True) else molecule


def packed(smiles: str) -> bytes | str:
    """The molecule in RDKit's binary form, or why there is none."""
    if (molecule := parse(smiles)) is not None:
        binary: bytes = molecule.ToBinary(0)
        return binary
    if not smiles:
        return "there is no SMILES"
    if len(smiles) > MAX_SMILES_CHARACTERS:
        return f"the SMILES is over the limit of {MAX_SMILES_CHARACTERS:,} characters"
    problem = _problem(Chem.MolFromSmiles(smiles, sanitize=False) if smiles.isascii() else None)
    return problem or f"not valid SMILES: {smiles[:60]!r}{'...' * (len(smiles) > 60)}"


def _problem(unsanitised: Any) -> str | None:
    with suppress(RuntimeError):  # a molecule may be too broken even to be examined
        for problem in () if unsanitised is None else Chem.DetectChemistryProblems(unsanitised):
            return " ".join(problem.Message().split())
    return None


def written(molecule: Any) -> tuple[str, list[int]]:
    """A molecule's SMILES, and for each atom of that its number in the molecule."""
    molecule = Chem.Mol(molecule)
    for atom in molecule.GetAtoms():
        atom.SetIntProp("number", atom.GetIdx())
    molecule = Chem.RemoveHs(molecule, sanitize=False)
    smiles = Chem.MolToSmiles(molecule, canonical=False)
    order = molecule.GetPropsAsDict(True, True).get("_smilesAtomOutputOrder", ())
    return smiles, [molecule.GetAtomWithIdx(atom).GetIntProp("number") for atom in order]


def written_from_block(block: str) -> tuple[str, list[int]] | str:
    if (molecule := Chem.MolFromMolBlock(block, removeHs=False)) is None:
        return _problem(Chem.MolFromMolBlock(block, sanitize=False)) or "not a valid mol block"
    return written(molecule) if molecule.GetNumAtoms() else "the record has no atoms"


@cache
def _uncharger() -> Any:
    from rdkit.Chem.MolStandardize import rdMolStandardize

    return rdMolStandardize.Uncharger()


def _neutralised(smiles: str, molecule: Any) -> tuple[str, bytes]:
    drawn = molecule.ToBinary(0)
    if "+" in smiles or "-" in smiles:
        with suppress(ValueError, RuntimeError):  # RDKit cannot do it for some metal complexes
            _uncharger().unchargeInPlace(molecule)
            if molecule.ToBinary(0) != drawn:
                # Reading it again settles hybridization and conjugation, and numbers atoms as the text does.
                neutral = Chem.MolToSmiles(molecule)
                if (molecule := parse(neutral)) is not None:
                    return neutral, molecule.ToBinary(0)
    return smiles, drawn


def standardised(smiles: str) -> tuple[str, bytes]:
    """The largest fragment, neutralised, as a SMILES and in binary form.

    Fragments with carbon go first. Cutting the text at its dots costs a third of RDKit's fragment chooser.
    """
    fragments = {text: parse(text) for text in smiles.split(".")}
    if "." in smiles and (
        None in fragments.values() or " " in smiles
    ):  # bonds or notes reach across the dots
        fragments = {text: parse(text) for text in Chem.MolToSmiles(parse(smiles)).split(".")}
        if None in fragments.values():
            fragments = {smiles: parse(smiles)}
    sizes = {
        text: (part.HasSubstructMatch(_CARBON), part.GetNumHeavyAtoms()) for text, part in fragments.items()
    }
    most = max(sizes.values())
    largest = [_neutralised(text, fragments[text]) for text in fragments if sizes[text] == most]
    return largest[0] if len(largest) == 1 else min(largest, key=lambda pair: canonical(pair[0]))


def _unmapped(smiles: str) -> Any:
    molecule = parse(smiles)
    if ":" in smiles:
        for atom in molecule.GetAtoms():
            atom.SetAtomMapNum(0)
    return molecule


def canonical(smiles: str) -> str:
    return str(Chem.MolToSmiles(_unmapped(smiles)))


def scaffold(smiles: str) -> str:
    core = _unmapped(smiles)
    if core.GetNumAtoms() <= _MAX_SCAFFOLD_ATOMS:  # RDKit takes cubic time, so a giant is its own scaffold
        core = Chem.MurckoDecompose(core)
    Chem.RemoveStereochemistry(core)
    core.UpdatePropertyCache(strict=False)
    return str(Chem.MolToSmiles(core, isomericSmiles=False))
