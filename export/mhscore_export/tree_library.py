"""Compile XGBoost models, as treelite reads them, into one shared library.

treelite's own generator, tl2cgen, writes a branch for each split, and the processor guesses many of them wrong.
Here the splits are tables, which several rows walk side by side without branching.
"""

import os
import shlex
import subprocess
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import treelite

from mhscore.classifiers.protocol import TARGETS
from mhscore.errors import MhscoreError

# No -march, so it runs on any processor of this architecture; no C library, so on any Linux.
_FLAGS = ("-O3", "-shared", "-fPIC", "-nostdlib", "-fno-stack-protector", "-s", "-x", "c", "-")
_WALKER = """
typedef __SIZE_TYPE__ size_t;
typedef struct { unsigned feature; float value; unsigned next[2]; } Node;  /* a leaf leads to itself */
typedef struct { unsigned root, depth, level; } Tree;

static inline __attribute__((always_inline))
void walk(const Node *nodes, const Tree *trees, size_t count, size_t levels, const float *x, float *margins, int lanes) {
  for (const Tree *tree = trees; tree < trees + count; tree++) {
    unsigned at[8];
    for (int row = 0; row < lanes; row++) at[row] = tree->root;
    for (unsigned step = 0; step < tree->depth; step++)
      for (int row = 0; row < lanes; row++) {
        const Node *node = nodes + at[row];
        at[row] = node->next[x[row * width + node->feature] >= node->value];
      }
    for (int row = 0; row < lanes; row++) margins[row * levels + tree->level] += nodes[at[row]].value;
  }
}

#define ADD_MARGINS(target, levels) \\
  void add_##target(const float *x, size_t rows, float *margins) { \\
    size_t row = 0, count = sizeof trees_##target / sizeof(Tree); \\
    for (; row + 8 <= rows; row += 8) \\
      walk(nodes_##target, trees_##target, count, levels, x + row * width, margins + row * levels, 8); \\
    for (; row < rows; row++) walk(nodes_##target, trees_##target, count, levels, x + row * width, margins + row * levels, 1); \\
  }
"""


def compile_trees(files: Mapping[str, Path], library: Path) -> None:
    """`files` holds XGBoost's JSON for each target."""
    models = {target: treelite.frontend.load_xgboost_model(file, format_choice="json") for target, file in files.items()}
    [width] = {model.num_feature for model in models.values()}
    source = [f"const int width = {width};", _WALKER, *(line for item in models.items() for line in _tables(*item))]
    command = [*shlex.split(os.environ.get("CC") or "cc"), *_FLAGS, "-o", str(library)]
    try:
        subprocess.run(command, input="\n".join(source).encode(), check=True, capture_output=True)
    except (OSError, subprocess.CalledProcessError):
        raise MhscoreError(
            f"Compiling trees needs a C compiler, and {command[0]} did not work; install gcc, or set CC."
        ) from None


def _tables(target: str, model: Any) -> Iterator[str]:
    header, levels = model.get_header_accessor(), len(TARGETS[target])
    base_scores = header.get_field("base_scores")
    first_level = levels - len(base_scores)  # with two levels, the one margin belongs to the second
    nodes = [f"{{0,{float(score).hex()}f}}" for score in base_scores]
    trees = [f"{{{at},0,{first_level + at}}}" for at in range(len(nodes))]
    for number, level in enumerate(header.get_field("class_id")):
        tree, root, depths = model.get_tree_accessor(number), len(nodes), {0: 0}
        fields = (tree.get_field(name).tolist() for name in ("split_index", "threshold", "leaf_value", "cleft", "cright"))
        for at, (feature, threshold, leaf, left, right) in enumerate(zip(*fields, strict=True)):
            depths |= {child: depths[at] + 1 for child in (left, right) if child >= 0}
            feature, value, left, right = (0, leaf, at, at) if left < 0 else (feature, threshold, left, right)
            nodes.append(f"{{{feature},{value.hex()}f,{{{root + left},{root + right}}}}}")
        trees.append(f"{{{root},{max(depths.values())},{first_level + level}}}")
    yield f"static const Node nodes_{target}[] = {{{','.join(nodes)}}};"
    yield f"static const Tree trees_{target}[] = {{{','.join(trees)}}};"
    yield f"ADD_MARGINS({target}, {levels})"
