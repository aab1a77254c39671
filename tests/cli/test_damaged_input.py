"""Whatever a reader is given, it returns or raises InputError."""

import io
import random
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import exactune as et
from exactune.alignment._matrices import load_matrix
from exactune.alignment._readers import read_alignments
from exactune.cli._clustering import _by_metric
from exactune.cli._values import one_or_by_name, parse_range
from exactune.clustering import read_distances, read_points, read_record_pairs
from exactune.pricing import read_item_buyers, read_tariff_buyers

PIECES = b'|,|;|\t| |\n|\n\n|"|#|-|.|0|1e999|99999999999999999999|NaN|$|(|+|>|//|\xc2\xb2|\xff|\0'
TRIALS = 150


def as_npy(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


def points(path, distances=False):
    return (read_distances if distances else read_points)(path)


def labels(path):
    read_points({"x": [0.5, 1.5, 4.5]}, labels=path)


def tariff(path):
    return read_tariff_buyers(path, values="total")


def items(path, demand="unit"):
    return read_item_buyers(path, demand=demand)


def option(path):
    return parse_range(path.read_text("utf-8", "replace"), "--range")


def survey(path):
    return read_tariff_buyers(path)


def names(path):
    return one_or_by_name([path.read_text("utf-8", "replace")], "--cost", [])


NEXUS = (
    b"#NEXUS\nbegin data;\ndimensions ntax=2 nchar=4;\nformat datatype=dna gap=*;\n"
    b"matrix\na AC*G\nb ACTG\n;\nend;\n"
)
MSF = (
    b"MSF: 4 Type: N Check: 0 ..\nName: a Len: 4 Check: 0 Weight: 1\n"
    b"Name: b Len: 4 Check: 0 Weight: 1\n//\na AC.G\nb ACTG\n"
)
SAM_RECORD = b"r\t16\tc\t2\t60\t1S2M1I1M1D2M\t*\t0\t0\tGACGTAC\t*\tMD:Z:3^T1G0\n"
distances = partial(points, distances=True)
alignment = partial(read_alignments, format=None, genome=None)
SAMPLES = {
    "points.csv": (points, b"id,x,y\na,1.5,2\nb,3,4\nc,5,6\n"),
    "points.npy": (points, as_npy(np.arange(6.0).reshape(3, 2))),
    "distances.csv": (partial(points, distances=True), b",a,b,c\na,0,1,2\nb,1,0,3\nc,2,3,0\n"),
    "candidates.csv": (
        partial(read_record_pairs, missing=1, label="m"),
        b"id_l,id_r,d,m\na,b,.1,1\nb,c,.7,0\n",
    ),
    "labels.txt": (labels, b"label\na\nb\na\n"),
    "labels.npy": (labels, as_npy(np.array(["alder", "birch", "cedar"]))),
    "wide.csv": (tariff, b"buyer;v1;v2\na;1,5;2\nb;3;4\n"),
    "long.csv": (tariff, b"buyer,quantity,value\na,1,5\na,2,6\nb,1,4\n"),
    "survey.csv": (tariff, b"buyer,price,quantity\na,1,2\na,2,2\nb,1,4\n"),
    "items.csv": (items, b"buyer,item,value\na,x,5\na,y,6\n"),
    "bundles.csv": (partial(items, demand="bundles"), b"x,y,x+y\n1,2,4\n"),
    "matrix.txt": (load_matrix, b"A C\nA 1 -1\nC -1 1.5\n"),
    "rows.a2m": (alignment, b">a\nACdeF-\n>b\nA-kFW\n"),
    "rows.sto": (alignment, b"# STOCKHOLM 1.0\na AC-G\nb ACUG\n#=GC RF x..x\n//\n"),
    "rows.aln": (alignment, b"CLUSTAL W\n\na AC-G\nb ACUG\n"),
    "rows.phy": (alignment, b"2 4\na         AC-G\nb         ACTG\n"),
    "lower.phy": (distances, b"4\na\nb 1\nc 2 3\nd 4 5\n 6\n"),
    "upper.csv": (distances, b",a,b,c\na,0,1,2\nb,,0,3\nc,,,0\n"),
    "bare.txt": (distances, b"0.5\n2 3\n4 5 6\n"),
    "pairs.tsv": (distances, b"a\tb\t1\t0\t1/9\na\tc\t2\t0\t2/9\nb\tc\t3\t0\t3/9\n"),
    "prices.csv": (survey, b"id,free,$1,$2.50\na,3,2,0\nb,1,1,1\n"),
    "export.csv": (items, b"Respondent ID,Start Date,Pay,\n,,x,y\n7,1/2/24,3,4\n8,1/2/24,5,6\n"),
    "declared.csv": (tariff, b'sep=;\nbuyer;v1;v2\n"a;b";1,5;2\nc;3;4\n'),
    "rows.pir": (alignment, b">P1;a\nx\nAC-G*\nC; note\n>P1;b\ny\nACTG*\n"),
    "rows.nex": (alignment, NEXUS),
    "rows.msf": (alignment, MSF),
    "paml.phy": (alignment, b"2 4 S\nfirst_sequence\nAC\n-G\nsecond_sequence\nACTG\n"),
    "level.fa": (alignment, b">x_consensus\nACFW\n>a\nAdCFW\n>b\nACFkW\n"),
    "reads.sam": (alignment, b"@SQ\tSN:c\tLN:9\n" + SAM_RECORD),
    "placed.sam": (partial(alignment, genome={"c": "TACTTAGGA"}), SAM_RECORD),
    "reads.maf": (alignment, b"a\ns c 1 4 + 9 AC-GT\ns r 0 4 - 4 ACTG-\n"),
    "names.txt": (names, b'"a, b"=2,c="$1,299.00"'),
    "option.txt": (option, b"1/3:2.5e1"),
}


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", SAMPLES)
def test_random_damage(name):
    (read, sound), path, rng = SAMPLES[name], Path(name), random.Random(0)
    path.write_bytes(sound)
    read(path)
    refusals = 0
    for _ in range(TRIALS):
        content = bytearray(sound)
        for _ in range(rng.randint(1, 3)):
            start = rng.randint(0, len(content))
            content[start : start + rng.choice([0, 1, 1, 4, 40])] = rng.choice(PIECES.split(b"|"))
        path.write_bytes(content)
        try:
            read(path)
        except et.InputError:
            refusals += 1
    assert refusals


@pytest.mark.parametrize(
    ("read", "content", "message"),
    [
        (alignment, "CLUSTAL W (1.81)\n", "ends too early"),
        (alignment, "CLUSTAL W\n\na AC\nb AC\n\nCLUSTAL W\n", "ends too early"),
        (alignment, "2 4294967296\na         AC\nb         AC\n", "not recognised"),
        (alignment, "0 4\n\na    >    AC-G\nb         ACTG", "no alignment"),
        (load_matrix, "A\nA 1e9999\n", "limit for a number"),
        (option, "0:1e999999999", "needs a number"),
    ],
)
def test_what_would_never_end_is_refused(read, content, message):
    Path("data.txt").write_text(content)
    with pytest.raises(et.InputError, match=message):
        read(Path("data.txt"))


def test_a_name_too_long_for_a_file_may_name_a_metric():
    assert _by_metric(["m" * 300 + "=a.csv"]) == {"m" * 300: [Path("a.csv")]}
