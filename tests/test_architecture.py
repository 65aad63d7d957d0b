import ast
from collections import Counter
from pathlib import Path

import sigproof
from sigproof.runtime.fingerprint import module_of

PACKAGE = Path(sigproof.__file__).parent
TREES = {module_of(path): ast.parse(path.read_text()) for path in PACKAGE.rglob("*.py")}
# A part may import those in lower layers, and itself.
LAYERS = [
    {"arrays", "errors"},
    {"runtime"},
    {"kernels"},
    {"data"},
    {"stats", "prepare", "datasets"},
    {"figures", "models", "paper_spec"},
    {"tasks", "signature", "config"},
    {"study"},
    {"report"},
    {"papers", "pipeline"},
    {"commands"},
    {"__main__", ""},
]
LAYER_OF = {part: layer for layer, parts in enumerate(LAYERS) for part in parts}


def test_imports_run_one_way_and_in_the_form_that_fingerprints_follow():
    for module, tree in TREES.items():
        banned = ("sigproof",) if module == "sigproof.commands.run" else ("sigproof", "snakemake")
        part = module.partition(".")[2].partition(".")[0]
        for node in ast.walk(tree):
            if isinstance(node, ast.Import):
                assert not any(alias.name.startswith(banned) for alias in node.names), module
            elif isinstance(node, ast.ImportFrom):
                top, _, rest = node.module.partition(".")
                assert not node.level, module
                assert top != "snakemake", module
                imported = rest.partition(".")[0]
                if top == "sigproof" and imported != part:
                    assert LAYER_OF[imported] < LAYER_OF[part], f"{module} imports {node.module}"


def test_classes_that_signatures_can_hold_have_distinct_names():
    """A signature names its classes without their modules, so that they can move."""
    stored = [
        tree
        for module, tree in TREES.items()
        if module.split(".")[1:2] in (["models"], ["prepare"], ["stats"])
    ]
    names = Counter(node.name for tree in stored for node in tree.body if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []
