"""What this package offers the rest of exactune. None of it is public."""

from exactune.clustering._candidates import read_candidates, read_entities
from exactune.clustering._dataset import Dataset, Subsampling, as_example, load_dataset, read_source
from exactune.clustering._definition import ClusteringDefinition
from exactune.clustering._digits import split_examples
from exactune.clustering._examples import checked_missing, name_columns
from exactune.clustering._pair_counts import true_pairs_of
from exactune.clustering._records import Layout

__all__ = [
    "ClusteringDefinition",
    "Dataset",
    "Layout",
    "Subsampling",
    "as_example",
    "checked_missing",
    "load_dataset",
    "name_columns",
    "read_candidates",
    "read_entities",
    "read_source",
    "split_examples",
    "true_pairs_of",
]
