import gzip
import random
from itertools import combinations, islice
from pathlib import Path

import pytest
from Bio import AlignIO
from Bio.Align import MultipleSeqAlignment, substitution_matrices
from Bio.Seq import Seq
from Bio.SeqRecord import SeqRecord
from samples import DATA, random_pair, seeded

import exactune as et
from exactune import InputError
from exactune.alignment import Aligner, Pair, read_pairs, read_sequences

ROWS = {"one": "MKV-LAAGIW" * 8, "two": "MRVQLSA--W" * 8, "three": "-KIQ-AAGLW" * 8}
EXPECTED = sorted(combinations(ROWS.values(), 2))
FASTA = "".join(f">{name} a remark\n{row[:50]}\n{row[50:]}\n" for name, row in ROWS.items())
MSF = (
    "PileUp\n\n MSF: 80 Type: P Check: 0 ..\n\n"
    + "".join(f" Name: {name} Len: 80 Check: 0 Weight: 1.00\n" for name in ROWS)
    + "\n//\n\n"
    + "".join(
        "".join(f"{name} {row[part].replace('-', '.')}\n" for name, row in ROWS.items()) + "\n"
        for part in (slice(50), slice(50, 80))
    )
)
TWO_BLOCKS = "# STOCKHOLM 1.0\n\na AC-G\nb ACUG\n#=GC RF x..x\n\na U.a\nb UCa\n#=GC RF xxx\n//\n"

needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="EXACTUNE_DATA has no public alignments")


@pytest.fixture
def saved(tmp_path):
    def save(content, name="family.txt"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return save


def as_format(format):
    if format in ("fasta", "msf"):
        return FASTA if format == "fasta" else MSF
    notes = {"molecule_type": "protein"}
    records = [SeqRecord(Seq(row), id=name, annotations=notes) for name, row in ROWS.items()]
    with (path := Path(f"{format}.out")).open("w") as file:
        AlignIO.write(MultipleSeqAlignment(records), file, format)
    return path.read_text()


def rows_of(pairs):
    return sorted(tuple(row.replace(".", "-").replace("~", "-") for row in p._rows) for p in pairs)


SAVED_AS = {
    "plain": str.encode,
    "gzip": lambda text: gzip.compress(text.encode()),
    "windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "padded": lambda text: ("\n\n" + text.replace("\n", "  \n") + "\n\n").encode(),
}


@pytest.mark.parametrize("encode", SAVED_AS.values(), ids=SAVED_AS)
@pytest.mark.parametrize(
    "format",
    [
        "fasta",
        "stockholm",
        "clustal",
        "msf",
        "nexus",
        "phylip",
        "phylip-relaxed",
        "phylip-sequential",
    ],
)
def test_every_format_gives_the_same_pairs(saved, monkeypatch, tmp_path, format, encode):
    monkeypatch.chdir(tmp_path)
    path = saved(encode(as_format(format)))
    assert rows_of(read_pairs(path)) == rows_of(read_pairs([path], format=format)) == EXPECTED


def test_spelling_does_not_change_the_result():
    a, b = "ACGT-TTGCANGT", "AC-TATTG--CGT"
    expected = et.tune(Aligner(), [Pair(a, b)])
    for old, new in (("-", "."), ("-", "~"), ("T", "U"), ("A", "a")):
        assert et.tune(Aligner(), [Pair(a.replace(old, new), b.replace(old, new))]) == expected


@pytest.mark.parametrize(("core", "scored"), [("all", 5), ("upper", 4), ("rf", 4)])
def test_cores_and_several_families_in_one_file(saved, core, scored):
    first, second = read_pairs(saved(TWO_BLOCKS * 2), core=core)
    assert (first._scored, first._sequences) == (scored, ("ACGUa", "ACUGUCa"))
    assert first._partners[1] == (-1 if core == "rf" else 1)
    assert (first.group[-8:], second.group[-8:]) == ("family 1", "family 2")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("x.txt", ">a\nACdeF-\n>b\nA-kFW\n"),
        ("x.a2m", ">a\nACdeF-\n>b\nA-k.FW\n"),
        ("X.A3M", "#x\n>ss_pred PSIPRED\nCHHC\n>ss_conf\n9876\n>a\nACdeF-\n>b\nA-k.FW\n"),
    ],
)
def test_a2m_inserts_are_not_aligned(saved, name, text):
    (pair,) = read_pairs(saved(text, name))
    assert pair._partners == [0, -1, -1, -1, 2]


def test_pairs_are_drawn_by_seed_and_identity(saved):
    path = saved(FASTA)
    draws = {rows_of(read_pairs(path, per_family=1, seed=seed))[0] for seed in range(20)}
    assert sorted(draws) == EXPECTED
    assert rows_of(read_pairs(path, per_family=2)) == rows_of(read_pairs(path, per_family=2))
    # The three pairs agree in 5 of 7, 5 of 7 and 3 of 6 columns.
    assert rows_of(read_pairs(path, identity=(0.4, 0.5))) == [(ROWS["two"], ROWS["three"])]


@pytest.mark.parametrize(
    ("text", "format"),
    [
        (">a\nMKVL\n>b\nMKLL\n", None),
        (">a\nMKVLAW\n>b\nKVLA--\n", None),
        ("2 6\na         MKVLAW\nb         KVLA--\n", None),
        (">a\nMKVL\n>b\nMKLL\n", "fasta"),
    ],
)
def test_unaligned_rows_among_references_are_used_only_as_given(saved, text, format):
    paths = [saved(FASTA), saved(text, "plain.fa")]
    with pytest.raises(InputError, match=r"plain\.fa: .*look unaligned.*--as-given"):
        read_pairs(paths, format=format)
    pairs = read_pairs(paths * 2, format=format, as_given=True)
    assert len(pairs) == 4
    assert "Families that look unaligned, used as given: 1" in pairs.reading.notes


def test_alike_rows_whose_only_gaps_are_at_the_end_are_aligned(saved):
    assert len(read_pairs(saved(">a\nMKVLAW\n>b\nMKIL--\n"))) == 1


def test_the_reading_says_how_a_file_was_read(saved):
    text = f">ss_pred\nCH\n{FASTA}>consensus\n{ROWS['one']}\n"
    reading = read_pairs(saved(text)).reading
    assert reading.notes == [
        "Pairs: 3; families: 1",
        "Format: fasta",
        "Rows left out, as a consensus or an annotation: 2",
    ]
    assert (reading.facts["pairs"], reading.facts["formats"]) == (3, ["fasta"])


def test_plain_sequences_are_each_paired_with_the_first(saved):
    pairs = read_sequences([saved(">ss_pred\nCH\n>a x\nMK-\nV\n>b\nMV\n"), Seq("KV")])
    assert [pair._sequences for pair in pairs] == [("MKV", "MV"), ("MKV", "KV")]
    assert pairs.reading.facts["names"] == ["a", "b", ""]
    assert pairs.reading.notes[-1].endswith("annotation: 1")
    with pytest.raises(InputError, match="at least two sequences, but there are 1"):
        read_sequences(saved(">a\nMKV\n"))


def test_a_page_names_a_pair_by_its_file_but_no_folder(tmp_path):
    (folder := tmp_path / "private-firm").mkdir()
    rows = [random_pair(seeded(seed), 40, "ACGT")._rows for seed in range(4)]
    (folder / "kin.sto").write_text("".join(f"# STOCKHOLM\na {a}\nb {b}\n//\n" for a, b in rows))
    (folder / "scores.txt").write_text(str(substitution_matrices.load("NUC.4.4")))
    result = et.tune(Aligner(folder / "scores.txt"), read_pairs(folder / "kin.sto"))
    result.report(tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text()
    assert ("kin.sto, family" in page, "scores.txt" in page, "private-firm" in page) == (
        True,
        True,
        False,
    )


@pytest.mark.parametrize("seed", range(6))
def test_the_order_of_records_and_of_a_matrixs_lines_decides_nothing(saved, seed):
    rng = random.Random(seed)
    scores = {(x, y): rng.randint(-4, 1) + 6 * (x == y) for x in "ACGT" for y in "ACGT"}
    rows = ["".join(rng.choices("ACGT-", [4, 4, 1, 1, 2], k=20)) for _ in range(4)]

    def outcomes():
        between, name = rng.choice([(" ", "m.txt"), ("\t", "m.txt"), (",", "m.csv")])
        top, side = rng.sample("ACGT", 4), rng.sample("ACGT", 4)
        table = [top, *([str(scores[x, y]) for y in top] for x in side)]
        place = rng.randrange(5)
        for row, letter in zip(table, [rng.choice(["", "base"]), *side], strict=True):
            row.insert(place, letter)
        matrix = saved("\n".join(map(between.join, table)), name)
        fasta = saved("".join(f">{i}\n{rows[i]}\n" for i in rng.sample(range(4), 4)))
        sam = saved(
            "".join(
                f"{i}\t0\tc\t1\t9\t3M1I{len(rows[i].replace('-', '')) - 4}M\t*\t0\t0\t"
                f"{rows[i].replace('-', '')}\t*\tMD:Z:{len(rows[i].replace('-', '')) - 1}\n"
                for i in rng.sample(range(4), 4)
            ),
            "reads.sam",
        )
        # A pair starts with its family's earlier row, so families need a symmetric matrix.
        results = et.tune(Aligner(), read_pairs(fasta)), et.tune(Aligner(matrix), read_pairs(sam))
        return [(each.score, each.baselines) for each in results]

    assert outcomes() == outcomes() == outcomes()


def test_a_loaded_alignment_is_no_path(saved):
    with pytest.raises(InputError, match="use Pair"):
        read_pairs(AlignIO.read(saved(FASTA), "fasta"))


def test_empty_sequences_and_repeated_names(saved):
    path = saved(FASTA.replace(">two", ">one") + ">empty\n>gaps\n" + "-" * 80)
    pairs = read_pairs(path)
    assert (rows_of(pairs), pairs.reading.facts["unscored_pairs"]) == (EXPECTED, 7)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (">a\nMKVL\n>b\nMKL\n", {}, "unaligned.*exactune alignment --pair"),
        (">a\nmkvl\n>b\nmkl\n", {}, "unaligned.*exactune alignment --pair"),
        (">a\nMKVL\n>b\nMKLL\n", {}, "unaligned.*--pair.*--as-given"),
        (">a\nACGTacgt\n>b\nACGAac\n", {}, "unaligned.*--pair.*--as-given"),
        (">a\nACGTACGTACGT\n>b\n...A..-.....\n", {}, "as in the first row"),
        (">a\nMK-L\n", {}, "no pair"),
        (FASTA.lower(), {"core": "upper"}, "no pair.*'upper'"),
        (FASTA, {"core": "rf"}, "RF"),
        (FASTA, {"identity": (20, 40)}, "0 to 1"),
        (FASTA, {"per_family": 0}, "at least 1"),
        (FASTA, {"format": "clustal"}, "family.txt: cannot be read as clustal"),
        (TWO_BLOCKS.replace("UCa", "UC"), {}, "cannot be read as stockholm"),
        ("name,value\n", {}, "not recognised.*--format"),
        (" \n", {}, "empty"),
        ("@r_1_40_0:0:0/1\nACGT\n+\nIIII\n", {}, "FASTQ.*pbsim"),
        ("##ART_454\n>c\tr\t1\t+\nAC\nAC\n", {}, "have ART write SAM"),
        (gzip.compress(FASTA.encode(), mtime=0)[:30], {}, "cannot be read"),
    ],
)
def test_a_bad_file_is_named(saved, text, options, message):
    with pytest.raises(InputError, match=message):
        read_pairs(saved(text), **options)


def test_a_letter_outside_the_matrix_is_refused_by_record_and_position(saved):
    pairs = read_pairs(saved(">a\nMKV-LXBZ*\n>b\nM-VQJAAAA\n"))
    with pytest.raises(InputError, match=r"family\.txt: record 'b' has 'J' at position 4"):
        et.tune(Aligner(), pairs)


@needs_data
def test_every_public_file_is_read_and_aligned():
    paths = [
        p
        for folder in ("formats", "protein", "rna")
        for p in (DATA / "alignments" / folder).iterdir()
    ]
    assert len(paths) > 50
    for path in paths:
        pairs = read_pairs(path, per_family=1)
        result = et.tune(Aligner(open=11, extend=1), pairs)
        rows = result.apply(pairs[0])
        assert tuple(row.replace("-", "") for row in rows) == pairs[0]._sequences, path


@needs_data
def test_the_protein_families_give_the_known_optimum():
    pairs = [
        Pair(a, b, core="upper")
        for path in (DATA / "alignments" / "protein").iterdir()
        for a, b in islice(combinations(AlignIO.read(path, "fasta"), 2), 6)
    ]
    result = et.tune(Aligner(), pairs)
    assert f"{float(result.score):.4%}" == "82.1375%"
    assert f"{float(result.baselines['BLAST-like'].score):.2%}" == "81.28%"
    assert result.params == pytest.approx({"open": 8.957, "extend": 1.593}, abs=0.05)
