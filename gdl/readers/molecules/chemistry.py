"""What RDKit does to each molecule. Helper processes run these, so this file imports little."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, TypeVar

from rdkit import Chem, rdBase

MAX_SMILES_CHARACTERS = 20_000

Result = TypeVar("Result")

_STRICT = Chem.SmilesParserParams()
_STRICT.parseName = False  # or "C C" would be methane, named C


def each(work: tuple[Callable[[str], Result], Sequence[str]]) -> list[Result]:
    function, texts = work
    with rdBase.BlockLogs():
        return list(map(function, texts))


def parse(smiles: str) -> Any:
    # RDKit stops reading, without complaint, at characters that it does not know.
    plain = 0 < len(smiles) <= MAX_SMILES_CHARACTERS and smiles.isascii() and smiles.isprintable()
    return Chem.MolFromSmiles(smiles, _STRICT) if plain else None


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
    problems = () if unsanitised is None else Chem.DetectChemistryProblems(unsanitised)
    return " ".join(problems[0].Message().split()) if problems else None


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
def _standardisers() -> tuple[Any, Any]:
    from rdkit.Chem.MolStandardize import rdMolStandardize

    settings = rdMolStandardize.CleanupParameters()
    settings.preferOrganic = True
    settings.largestFragmentChooserCountHeavyAtomsOnly = True  # hydrogens depend on how charges were drawn
    return rdMolStandardize.LargestFragmentChooser(settings), rdMolStandardize.Uncharger()


def standardised(smiles: str) -> str:
    """The largest fragment, neutralised."""
    chooser, uncharger = _standardisers()
    molecule = parse(smiles)
    try:
        if "." in smiles:
            chooser.chooseInPlace(molecule)
        uncharger.unchargeInPlace(molecule)
    except (ValueError, RuntimeError):  # RDKit cannot do it for some metal complexes
        return smiles
    return str(Chem.MolToSmiles(molecule))


def _unmapped(smiles: str) -> Any:
    molecule = parse(smiles)
    if ":" in smiles:
        for atom in molecule.GetAtoms():
            atom.SetAtomMapNum(0)
    return molecule


def canonical(smiles: str) -> str:
    return str(Chem.MolToSmiles(_unmapped(smiles)))


def scaffold(smiles: str) -> str:
    core = Chem.MurckoDecompose(_unmapped(smiles))
    Chem.RemoveStereochemistry(core)
    core.UpdatePropertyCache(strict=False)
    return str(Chem.MolToSmiles(core, isomericSmiles=False))
