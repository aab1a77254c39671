"""Each file holds one alignment, as some tool writes it."""

import pytest

import exactune as et
from exactune.alignment._readers import read_alignments

ROWS = {"one": "MKV-LAAGIWHEAG", "two": "MRVQLS--VWHEPG", "three": "MKVQLAAG-WHD-G"}
FASTA = "".join(f">{name}\n{row}\n" for name, row in ROWS.items())
NEXUS = "#NEXUS\nbegin data;dimensions ntax=3 nchar=14;format datatype=protein {};matrix\n{};end;"
MSF_NAMES = "".join(f" Name: {name} Len: 14 Check: 0 Weight: 1.0\n" for name in ROWS)


def lines(form="{:10}  {}\n", gap="-"):
    return "".join(form.format(name, row.replace("-", gap)) for name, row in ROWS.items())


FILES = {
    "consensus.a3m": "#family\n>one_consensus\nMKVQLAAGIWHEAG\n" + FASTA,
    "consensus.fa": FASTA + ">Consensus/80%\nM+VQL..G.WH+.G\n",
    "consensus.aln": f"CLUSTAL W\n\n{lines()}consensus   MKVQLAAGIWHEAG\n",
    "closed.a3m": FASTA + "\0",
    "comments.fa": FASTA.replace(">two", ";second run\n# checked\n>two"),
    "underscores.sto": f"# STOCKHOLM 1.0\n#=GF CC\n{lines(gap='_')}//\n",
    "tabs.sto": "# STOCKHOLM 1.0\n" + lines("{}\t{}\n") + "//\n",
    "tabs.aln": "CLUSTALW\n\n" + lines("{}\t{}\n"),
    "tabs.phy": "3\t14\n" + lines("{}\t{}\n"),
    "star.nex": NEXUS.format("gap=*", lines(gap="*")),
    "tilde.nex": NEXUS.format("[gap=x] GAP = ~", lines(gap="~")),
    "interleaved.phy": " 3 14 I\n" + lines("{:10}{}\n"),
    "weights.phy": " 3 14 W\nWEIGHTS   11111111111111\n" + lines("{:10}{}\n"),
    "options.phy": " 3 14 O T W\nO 2\nT 2.0\nWeights   1111111\n          1111111\n" + lines(),
    "quoted.nex": NEXUS.format("gap='_' match=. transpose=no", lines(gap="_")),
    "noted.sto": f"# STOCKHOLM 1.0\n#=GF CC a\0b\n{lines()}//\n",
    "joined.sto": f"# STOCKHOLM 1.0\n{lines()}//\n\0" * 2 + "\n",
    "paml.phy": " 3 14 S\n" + lines("{}_of_many_letters\n{}\n"),
    "comments.pir": "C; made today\n" + lines(">P1;{}\nC; its name\n{}*\nC; by structure\nR; a\n"),
    "bare.msf": f" MSF: 14 Type: P Check: 0 ..\n\n{MSF_NAMES}\n//\n{lines(gap='.')}",
    "titled.msf": f"Three\n\n x MSF: 14 Type: P Check: 0 ..\n{MSF_NAMES}//\n\n{lines(gap='~')}",
}


@pytest.fixture
def rows(tmp_path):
    def read(text, name="rows.fa"):
        (tmp_path / name).write_text(text)
        return read_alignments(tmp_path / name, None, None)[1][0].rows

    return read


@pytest.mark.parametrize("name", FILES)
def test_it_reads_as_the_plain_file(rows, name):
    assert [row.replace("~", "-") for row in rows(FILES[name], name)] == list(ROWS.values())


def test_assembled_samples_are_no_consensus_rows(rows):
    assert rows(lines(">{}_consensus\n{}\n")) == list(ROWS.values())


def test_rows_of_one_length_may_have_inserts_or_masked_letters(rows):
    assert rows(">a\nMkVLAGW\n>b\nMVLAGyW\n") == ["MkVLAG.W", "M.VLAGyW"]
    assert rows(">a\nMkVLAGW\n>b\nMKVLAgW\n") == ["MkVLAGW", "MKVLAgW"]
    with pytest.raises(et.InputError, match="--format a2m or fasta"):
        rows(">a\nMkVW\n>b\nMLyW\n")


@pytest.mark.parametrize(
    ("text", "cause"),
    [(NEXUS.format("transpose", lines()), "transposed"), (f"{FASTA}\0{FASTA}", "line 7 .* NUL")],
    ids=range(2),
)
def test_rows_that_are_not_one_familys_sequences_are_refused(rows, text, cause):
    with pytest.raises(et.InputError, match=cause):
        rows(text)
