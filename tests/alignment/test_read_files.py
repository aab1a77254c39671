"""SAM, BAM and MAF files, and windows."""

import gzip
import re
import sys
from itertools import groupby, pairwise
from pathlib import Path

import pysam
import pytest
from brute_force.alignment import reference_pairs
from samples import random_pair, seeded, simulated_read

import exactune as et
from exactune.alignment import Aligner, Pair, read_pairs
from exactune.alignment._examples import pieces
from exactune.alignment._readers import _reads

GENOME = "TTGACCGATTACAGGCTAACGTTAGC"
HEADER = "@HD\tVN:1.6\n@SQ\tSN:chr1\tLN:26\n"
ROWS = ("GACTGAGGT--CAG", "GACCGA--TTACAG")


@pytest.fixture(autouse=True)
def _in_scratch_folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    Path("genome.fa").write_text(f">chr1 a description\n{GENOME[:9].lower()}\n{GENOME[9:]}\n")


def record(cigar="6M2I1M2D3M", letters="GACTGAGGTCAG", *tags, name="r", flags=0, position=3):
    fields = [name, flags, "chr1", position, 60, cigar, "*", 0, 0, letters, "*", *tags]
    return "\t".join(map(str, fields)) + "\n"


def rows_in(content, **options):
    Path("reads").write_bytes(content if isinstance(content, bytes) else content.encode())
    return [pair._rows for pair in read_pairs("reads", **options)]


def notes_on_reads(**options):
    return read_pairs("reads", reference="genome.fa", **options).reading.notes


def as_bam(text):
    Path("in.sam").write_text(text)
    with pysam.AlignmentFile("in.sam") as sam, pysam.AlignmentFile("o.bam", "wb", sam) as bam:
        for each in sam:
            bam.write(each)
    return Path("o.bam").read_bytes()


@pytest.mark.parametrize(
    "line",
    [
        record(),
        record("3=1X2=2I1=2D3="),
        record("5H2S6M1P2I1M2D3M1S", "CCGACTGAGGTCAGT"),
        record(letters="===T==GG===="),
        record(flags=16),
        record(flags=2048),
    ],
)
def test_each_way_to_write_a_record_gives_the_same_rows(line, capfd):
    for content in (HEADER + line, line, as_bam(HEADER + line)):
        assert rows_in(content, reference="genome.fa") == [ROWS]
    assert not capfd.readouterr().err


@pytest.mark.parametrize("seed", range(5))
def test_random_reads_come_back_as_they_were_simulated_and_as_pysam_sees_them(seed):
    rng = seeded(seed)
    genome = "".join(rng.choice(list("ACGT"), 400))
    Path("genome.fa").write_text(f">chr1\n{genome}\n")
    sam, maf, expected = "@SQ\tSN:chr1\tLN:400\n", "", []
    for number, start in enumerate(rng.integers(300, size=8).tolist()):
        read, reference = simulated_read(rng, genome[start : start + 100], 0.3)
        kinds = (
            "I" if y == "-" else "D" if x == "-" else "M"
            for x, y in zip(read, reference, strict=True)
        )
        cigar = "".join(f"{len(list(run))}{kind}" for kind, run in groupby(kinds))
        letters, strand = read.replace("-", ""), number % 2
        sam += record(
            f"2S{cigar}", f"AC{letters}", name=number, flags=16 * strand, position=start + 1
        )
        maf += f"a\ns chr1 of a yeast {start} 100 + 400 {reference}\n"
        maf += f"s {number} 0 {len(letters)} {'+-'[strand]} {len(letters)} {read}\n\n"
        expected.append((read, reference))
    assert rows_in(sam, reference="genome.fa") == rows_in(maf) == expected
    Path("plain.sam").write_text(sam)
    with_md = pysam.calmd("plain.sam", "genome.fa")
    assert rows_in(with_md) == rows_in(as_bam(with_md)) == expected


@pytest.mark.parametrize(
    "text",
    [
        HEADER + record("6M2I1M2D3M", "GACTGAGGTCAG", "MD:Z:3C3^TA3"),
        "##maf version=1\n# a note\na\ns chr1 2 12 + 26 GACCGA--TTACAG\n"
        "s r 0 12 - 12 GACTGAGGT--CAG\nq r 99999999999999\n",
    ],
)
def test_files_as_people_save_them(text):
    untidy = [text.replace("\n", " \r\n"), text.replace("\t", "  "), f"\n# mine\n{text}\n\n"]
    encoded = [text.encode("utf-16"), text.encode("utf-8-sig"), gzip.compress(text.encode())]
    for content in (text.rstrip(), *untidy, *encoded):
        assert rows_in(content) == [ROWS]


def test_unusable_records_are_counted():
    text = record() + record("*", flags=4) * 2 + record(flags=256) + record(letters="*")
    assert rows_in(text, reference="genome.fa") == [ROWS]
    assert [each.removeprefix("Records left out, ") for each in notes_on_reads()[2:]] == [
        "unmapped: 2",
        "secondary: 1",
        "without a sequence: 1",
    ]


MAF_BLOCK = "a\ns chr1 2 12 + 26 GACCGA--TTACAG\ns r 0 12 - 12 GACTGAGGT--CAG\n"


@pytest.mark.parametrize(
    ("sound", "faulty"),
    [
        (record(), record("13M")),
        (record(), record(position=16)),
        (record(), record(position=-1)),
        (record(), record()[:20] + "\n"),
        (MAF_BLOCK, MAF_BLOCK.replace("0 12", "0 13")),
        (MAF_BLOCK, MAF_BLOCK.replace("2 12", "2 x")),
    ],
)
def test_a_few_faulty_records_are_counted_and_many_are_refused(sound, faulty):
    assert rows_in(sound * 20 + faulty + sound * 20, reference="genome.fa") == [ROWS] * 40
    count, first = notes_on_reads()[2:]
    assert count == "Records left out, faulty: 1"
    assert re.match(r"The first faulty record of reads: (line 21|lines 62 and 63): ", first)
    with pytest.raises(et.InputError, match=r"^reads: line.*in all: 5, which is over 5%"):
        rows_in(sound * 20 + faulty * 5, reference="genome.fa")
    assert notes_on_reads(as_given=True)[2] == "Records left out, faulty: 5"


@pytest.mark.parametrize("header", [HEADER, ""])
def test_a_reference_may_be_named_by_its_whole_title(header):
    text = header + record(name="chr1-7")
    assert rows_in(text.replace("chr1", "chr1 a description"), reference="genome.fa") == [ROWS]


def test_arts_reverse_reads_are_left_out_where_it_omits_their_gaps():
    art, gapless = "@PG\tID:02\tPN:ART_454\n", record("12=", "GACCGATTACAG", flags=16)
    assert rows_in(art + record() + record("12=", flags=16), reference="genome.fa") == [ROWS]
    assert notes_on_reads()[2:] == ["Records left out, reversed, whose gaps ART omits: 1"]
    for text in (art + gapless * 2, art + record() + record(flags=16), record() + gapless):
        assert len(rows_in(text, reference="genome.fa")) == 2


@pytest.mark.parametrize("reference", [None, "genome.fa"])
def test_exons_and_mates_share_a_group(reference):
    exons = record("4M10N4M", "GACCTAAG", "MD:Z:7C0")
    Path("r.sam").write_text(exons + record("2M", "GA", "MD:Z:2"))
    pairs = read_pairs("r.sam", reference=reference)
    assert [pair._rows for pair in pairs] == [("GACC", "GACC"), ("TAAG", "TAAC"), ("GA", "GA")]
    assert {pair.group for pair in pairs} == {"r.sam, read r"}


@pytest.mark.parametrize(
    "text",
    [
        "@PG\tID:bwa\tPN:bwa\n" + record(),
        record("6M2I1M2D3M", "GACTGAGGTCAG", "AS:i:3"),
        "a score=27\ns chr1 2 2 + 26 GA\ns r 0 2 + 2 GA\n",
    ],
)
def test_a_mappers_output_is_used_only_as_given(text):
    with pytest.raises(et.InputError, match=r"only returns that mapper's own costs.*--as-given"):
        rows_in(text, reference="genome.fa")
    assert "Files of a mapper's output, used as given: 1" in notes_on_reads(as_given=True)


@pytest.mark.parametrize(
    ("content", "reference", "message"),
    [
        (HEADER + record(), None, "reads: line 3: the read has no MD tag"),
        (record("12M", "GACTGAGGTCAG", "MD:Z:11"), None, "does not fit the CIGAR"),
        (record("6M2I1M2D3M", "GACTGAGGTCAG", "MD:Z:12"), None, "does not fit the CIGAR"),
        (record("13M"), "genome.fa", "covers 13 letters, but the read has 12"),
        (HEADER + record("12Q"), "genome.fa", "'12Q' is no CIGAR"),
        (HEADER + record()[:20], "genome.fa", "11 fields or more"),
        (record(position=16), "genome.fa", "positions 16 to 27 of 'chr1', which has 26"),
        (record().replace("chr1", "1"), "genome.fa", "lies on '1', but the reference has only"),
        (HEADER.replace("26", "30") + record(), "genome.fa", "gives 'chr1' 30 letters"),
        (record(position=9, flags=16) * 10, "genome.fa", "on the reverse strand match"),
        (record("*", flags=4), None, "no pair to score.*unmapped: 1"),
        (
            "a\ns chr1 2 3 + 26 GAC\ns r 0 3 + 3 GA",
            None,
            "2 and 3: 'r' states 3 letters, but has 2",
        ),
        ("a\ns chr1 2 3 + 26 GAC\ns r 0 2 + 3 GA", None, "'r' has 2 columns"),
        (b"CRAM\3\0", None, "samtools view"),
        (gzip.compress(b"BAM\1\xff"), None, "damaged or cut short"),
    ],
)
def test_refusals_name_the_cause(content, reference, message):
    with pytest.raises(et.InputError, match=message):
        rows_in(content, reference=reference)


def test_too_many_columns_are_refused(monkeypatch):
    monkeypatch.setattr(_reads, "MAX_COLUMNS", 30)
    with pytest.raises(et.LimitError, match="line 3: the alignments pass 30 columns"):
        rows_in(record() * 5, reference="genome.fa")


def test_only_bam_needs_pysam(monkeypatch):
    bam = as_bam(HEADER + record())
    monkeypatch.setitem(sys.modules, "pysam", None)
    assert rows_in(record(), reference="genome.fa") == [ROWS]
    with pytest.raises(
        et.InputError, match=re.escape("needs pysam; pip install 'exactune[reads]'")
    ):
        rows_in(bam, reference="genome.fa")


@pytest.mark.parametrize("window", [10, 23, 60, 1000])
@pytest.mark.parametrize("seed", range(4))
def test_pieces_are_cut_between_matches_and_keep_every_scored_column(seed, window):
    rows = random_pair(seeded(seed), 300, "ACGT")._rows
    pair = Pair(rows[0][:40].lower() + rows[0][40:], rows[1], core="upper")
    cut = list(pieces(pair, window))
    assert tuple("".join(piece._rows[i] for piece in cut) for i in (0, 1)) == pair._rows
    found, starts = set(), (0, 0)
    for piece in cut:
        found |= {(starts[0] + i, starts[1] + j) for i, j in enumerate(piece._partners) if j >= 0}
        starts = (starts[0] + len(piece._sequences[0]), starts[1] + len(piece._sequences[1]))
    assert found == {(i, j) for i, j in enumerate(pair._partners) if j >= 0}
    assert found < reference_pairs(*rows)
    for before, after in pairwise(cut):
        assert before._sequences[0][-1].upper() == before._sequences[1][-1]
        assert after._sequences[0][0].upper() == after._sequences[1][0]
    assert 0.6 < len(cut) / max(len(rows[0]) / window, 1) < 1.4


def test_a_long_gap_stays_in_one_piece():
    flank = "ACGTTGCA" * 3
    cut = list(pieces(Pair(flank + "-" * 70 + flank, flank + "C" * 70 + flank), 12))
    assert max(piece._rows[0].count("-") for piece in cut) == 70


def test_a_read_of_twenty_thousand_letters_is_tuned_by_windows():
    read, reference = simulated_read(rng := seeded(0), rng.choice(list("ACGT"), 20_000), 0.1)
    size = len(read.replace("-", ""))
    Path("r.maf").write_text(f"a\ns c 0 20000 + 20000 {reference}\ns r 0 {size} + {size} {read}\n")
    family = Aligner(None, mismatch=4, extend=2, open=(0, 9))
    with pytest.raises(et.LimitError, match="window"):
        et.tune(family, read_pairs("r.maf"))
    pairs = read_pairs("r.maf", window=200)
    assert len({pair.group for pair in pairs}) == 1
    assert et.tune(family, pairs).status == "optimal"
    with pytest.raises(et.InputError, match="window must be at least 10"):
        read_pairs("r.maf", window=0)
