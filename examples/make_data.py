"""Writes the example data beside this file. All of it is made up, and each label follows a rule below."""

import csv
import random
from datetime import date, timedelta
from itertools import product
from pathlib import Path

from rdkit import Chem

FOLDER = Path(__file__).parent


def write(name: str, header: list[str], rows: list[list[object]]) -> None:
    with (FOLDER / name).open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([header, *rows])


def payments(draw: random.Random) -> None:
    """A mule is a person whom at least three accounts pay, and who sends 2,000 or more to an exchange."""
    kinds = draw.sample(["person"] * 260 + ["shop"] * 32 + ["exchange"] * 8, 300)
    accounts = {f"A{number:03}": kind for number, kind in enumerate(kinds, 1)}
    people, shops, exchanges = (
        [account for account in accounts if accounts[account] == kind]
        for kind in ("person", "shop", "exchange")
    )
    paid = []
    for person in people:
        paid += [
            (person, shop, draw.randint(5, 400), "card") for shop in draw.sample(shops, draw.randint(1, 2))
        ]
        payers = draw.sample(
            [other for other in people if other != person], draw.choice([0, 0, 1, 1, 2, 3, 3, 4, 5])
        )
        paid += [(payer, person, draw.randint(20, 1500), draw.choice(["wire", "app"])) for payer in payers]
        if draw.random() < 0.55:
            amount = draw.choice([draw.randint(50, 1500), draw.randint(2000, 6000), draw.randint(2000, 6000)])
            paid.append((person, draw.choice(exchanges), amount, "wire"))
    draw.shuffle(paid)

    def is_mule(account: str) -> bool:
        payers = {source for source, target, _, _ in paid if target == account}
        cashes_out = any(
            source == account and accounts[target] == "exchange" and amount >= 2000
            for source, target, amount, _ in paid
        )
        return accounts[account] == "person" and len(payers) >= 3 and cashes_out

    nodes = [
        [
            account,
            kind,
            draw.choice(["DE", "FR", "NL", "PL"]),
            draw.randint(1, 120),
            "mule" if is_mule(account) else "ordinary",
        ]
        for account, kind in accounts.items()
    ]
    write("payments/nodes.csv", ["id", "kind", "country", "age_months", "label"], nodes)
    edges = [[*payment, date(2025, 1, 1) + timedelta(number // 6)] for number, payment in enumerate(paid)]
    write("payments/edges.csv", ["source", "target", "amount", "channel", "date"], edges)


def molecules(draw: random.Random) -> None:
    """Active: a nitro or primary amino group on an aromatic ring, and no carboxylic acid."""
    cores = [
        "c1cc({})ccc1{}", "c1c({})cccc1{}", "c1cc({})ncc1{}", "c1cc({})sc1{}", "c1cc({})oc1{}",
        "c1cc2cc({})ccc2cc1{}", "c1cc2cc({})ccc2nc1{}", "c1nc({})ncc1{}", "C1CC({})CCC1{}", "C1CC({})OC1{}",
        "c1cc({})ccc1Cc1ccccc1{}", "c1cc({})ccc1C1CCC(CC1){}",
    ]  # fmt: skip
    alerts = ["[N+](=O)[O-]", "N"]
    others = [
        "C",
        "CC",
        "O",
        "OC",
        "F",
        "Cl",
        "Br",
        "C#N",
        "C(=O)O",
        "CC(=O)O",
        "C(=O)N",
        "C(=O)OC",
        "CN",
        "N(C)C",
    ]
    made = [core.format(*groups) for core in cores for groups in product(alerts * 5 + others, others)]
    distinct = list(dict.fromkeys(map(Chem.CanonSmiles, draw.sample(made, 400))))
    alert, acid = map(Chem.MolFromSmarts, ["c[$([N+](=O)[O-]),NH2]", "C(=O)[OH]"])
    rows: list[list[object]] = []
    for number, smiles in enumerate(distinct[:300], 1):
        molecule = Chem.MolFromSmiles(smiles)
        active = molecule.HasSubstructMatch(alert) and not molecule.HasSubstructMatch(acid)
        rows.append([f"M{number:03}", smiles, "active" if active else "inactive"])
    write("molecules.csv", ["id", "smiles", "label"], rows)
    lines = [f"{smiles} N{number:02}\n" for number, smiles in enumerate(distinct[300:312], 1)]
    (FOLDER / "candidates.smi").write_text("".join(lines))


if __name__ == "__main__":
    payments(random.Random(0))
    molecules(random.Random(0))
