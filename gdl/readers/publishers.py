"""Where the benchmarks are published, and the digests of the copies that this project is tested on."""

from gdl.readers.downloads import Download

_MOLECULENET = "https://deepchemdata.s3-us-west-1.amazonaws.com/datasets"
_HETEROPHILOUS = "https://github.com/yandex-research/heterophilous-graphs/raw/main/data"
_META_ATTACK = "https://raw.githubusercontent.com/danielzuegner/gnn-meta-attack/master/data"


def _tu(name: str) -> tuple[str, ...]:
    return (f"https://www.chrsmrrs.com/graphkerneldatasets/{name}.zip",)


def _planetoid(name: str) -> tuple[str, ...]:
    parts = ("x", "y", "tx", "ty", "allx", "ally", "graph", "test.index")
    return tuple(
        f"https://github.com/kimiyoung/planetoid/raw/master/data/ind.{name}.{part}" for part in parts
    )


def _geom_gcn(name: str, owner: str = "graphdml-uiuc-jlu") -> tuple[str, ...]:
    files = [f"new_data/{name}/out1_{part}.txt" for part in ("graph_edges", "node_feature_label")]
    files += [f"splits/{name}_split_0.6_0.2_{number}.npz" for number in range(10)]
    return tuple(f"https://raw.githubusercontent.com/{owner}/geom-gcn/master/{file}" for file in files)


DOWNLOADS = {
    "mutag": Download(_tu("MUTAG"), "d16c88c624f39d564685cc33a73b6fcbc2e12b14f5cc1d3ee0479f4f5595672a"),
    "mutagenicity": Download(
        _tu("Mutagenicity"), "5693be942bf0bc3dff371120fd234376eef58853982c7204e8624cd91500ab09"
    ),
    "ptc-mr": Download(_tu("PTC_MR"), "8153b02fc4082364b9d28f09a425c92dcd2090ff876260a2ff83747061ba0b86"),
    "nci1": Download(_tu("NCI1"), "218c345c8c313c67f76b3192c0acaacb4f15f3d509f6fffabef43fc20844d269"),
    "proteins": Download(_tu("PROTEINS"), "d670d537e6cbf05763c5efd93ff196af1b4db118415d11b7e50c19036c081ad1"),
    "bbbp": Download(
        (f"{_MOLECULENET}/BBBP.csv",), "1c7e0c55a549908bbda0cc1694350d6b4007cc283856ba92269275baafd6a06c"
    ),
    "bace": Download(
        (f"{_MOLECULENET}/bace.csv",), "7c0b36c9e28899ad5443ed5d11c39a098f6f64024715b1257e839764a1709ef7"
    ),
    "hiv": Download(
        (f"{_MOLECULENET}/HIV.csv",), "083086fd7ce9ea3c43e8c1bcf52e85a5bf164d00f653d58e3b41e43e06cc8e93"
    ),
    "cora": Download(_planetoid("cora"), "d671ba329ef0307ef2f4b4a243fc797f6023706ab15934c6d932b1a86ce5df79"),
    "citeseer": Download(
        _planetoid("citeseer"), "93135c2cc334e83197d77086921bf66ecba74786b825b11dcb2fb440c0e45f3e"
    ),
    "texas": Download(_geom_gcn("texas"), "e8f7fa662b7a9ed0168699d1cd764bee18be1faa6fb66a9dc35bff4355dbe71b"),
    "cornell": Download(
        _geom_gcn("cornell"), "9d6122d08af80ba52b8337ae7ae250db48d8865445b3aa1a926c1f4a74955852"
    ),
    "cornell-revised": Download(
        _geom_gcn("cornell", "bingzhewei"), "e919f3ce23b2903eb91c8133236df86df3fcc10af877e76bd29ca6c87c79682f"
    ),
    "wisconsin": Download(
        _geom_gcn("wisconsin"), "74aa3002ded3b8b8b66366c5b36c1f3aaec7afeb11b6cb8fa16a7e2196315ab3"
    ),
    "actor": Download(_geom_gcn("film"), "3efe3d7e05f8d21e376324a4c60c1f8ae1b8b3bc3dd9902fa1d1721a63be4218"),
    "tolokers": Download(
        (f"{_HETEROPHILOUS}/tolokers.npz",),
        "e6c2eb1a2792061858fe1d3fd7ec97f5d190d7688e19670e0b3567d9cee3c0c6",
    ),
    "minesweeper": Download(
        (f"{_HETEROPHILOUS}/minesweeper.npz",),
        "e9ae91ef7c0c044f17d06a7664420bbee61072a5d7c96bf80a033072cc72f703",
    ),
    "bitcoin-otc": Download(
        ("https://snap.stanford.edu/data/soc-sign-bitcoinotc.csv.gz",),
        "21c3375fba9dba87fbfbfb7f5afb13c698415ea8f13a242c43a2eae0e1be657f",
        header="source,target,rating,time\n",
    ),
    "attack-cora": Download(
        (f"{_META_ATTACK}/cora.npz",), "e878fda792a18a406ec8259c1e0cc82c6dc2336c92e7ff93093fa402b2bc32a4"
    ),
    "attack-citeseer": Download(
        (f"{_META_ATTACK}/citeseer.npz",), "3fc95131e19052314747db20bc9ec90a050e3a531221506a21b4a1b11f252d86"
    ),
}
