import pandas as pd
import pytest

from sigproof import InputError
from sigproof.data.gene_lists import read_gene_list

PLAIN = {
    "lines": "IFNG\nSTAT1\nIDO1\n",
    "header, comment and repeat": "# from the paper\nGene Symbol\r\nIFNG\r\n\r\nSTAT1 \r\nIDO1\r\nIFNG\r\n",
    "title": "Table S2. The signature\nIFNG\nSTAT1\nIDO1\n",
    "commas": "IFNG, STAT1, IDO1",
    "spaces": "IFNG STAT1 IDO1\n",
    "described": "Gene name\tSymbol\ninterferon gamma\tIFNG\nsignal transducer\tSTAT1\na dioxygenase\tIDO1\n",
    "numbered": "No.\tGene\n1\tIFNG\n2\tSTAT1\n3\tIDO1\n",
    "write.csv": '"","x"\n"1","IFNG"\n"2","STAT1"\n"3","IDO1"\n',
    "write.table": '"x"\n"1" "IFNG"\n"2" "STAT1"\n"3" "IDO1"\n',
    "pandas": ",0\n0,IFNG\n1,STAT1\n2,IDO1\n",
    "a stray cell": "gene\nIFNG\tcheck\nSTAT1\nIDO1\n",
    "MSigDB": "HALLMARK_X\n> Genes that rise, in response\nIFNG\nSTAT1\nIDO1\n",
    "grp": "HALLMARK_X\n# https://example.org/msigdb/HALLMARK_X\nIFNG\nSTAT1\nIDO1\n",
}
SIGNED = {
    "prefixes": "+IFNG\n−STAT1\nIDO1\n",
    "spaced prefixes": "+ IFNG\n- STAT1\nIDO1\n",
    "words": "gene,direction\nIFNG,Up-regulated\nSTAT1,down\nIDO1,UP\n",
    "ones": "IFNG\t1\nSTAT1\t-1\nIDO1\t1\n",
    "headings": "Up-regulated genes:\nIFNG\nIDO1\n\nDown\nSTAT1\n",
}
WEIGHTED = {
    "plain": "gene\tweight\nIFNG\t0.5\nSTAT1\t-1.25\nIDO1\t0.5\n",
    "no header": "IFNG 0.5\nSTAT1 -1.25\nIDO1 5e-1\n",
    "decimal commas": "Gene;Coefficient\nIFNG;0,5\nSTAT1;−1,25\nIDO1;0,5\nTotal;-0,25\n",
    "glmnet": '"","s1"\n"(Intercept)",2\n"IFNG",0.5\n"EGFR",0\n"STAT1",-1.25\n"IDO1",0.5\n',
    "glmnet's dots": "gene\tcoef\nIFNG\t0.5\nEGFR\t.\nSTAT1\t-1.25\nIDO1\t0.5\n",
    "coxph": "coef\texp(coef)\tse(coef)\nIFNG\t0.5\t1.6\t0.1\nSTAT1\t-1.25\t0.3\t0.2\nIDO1\t0.5\t1.6\t0.3\n",
    "lifelines": "covariate,coef,coef lower 95%,coef_se\nIFNG,0.5,0.3,.1\nSTAT1,-1.25,-2,.2\nIDO1,0.5,0.1,.3\n",
    "directions too": "gene,direction,beta\nIFNG,up,0.5\nSTAT1,down,-1.25\nIDO1,up,0.5\n",
    "two probes": "gene,weight\nIFNG,0.25\nSTAT1,-1.25\nIDO1,0.5\nIFNG,0.25\n",
}


def read(folder, text, encoding="utf-8", **options):
    (folder / "genes.txt").write_bytes(text.encode(encoding))
    return read_gene_list(folder / "genes.txt", **options)


@pytest.mark.parametrize(
    ("text", "weights", "declared"),
    [
        pytest.param(text, weights, forms is not PLAIN, id=name)
        for forms, weights in ((PLAIN, [1, 1, 1]), (SIGNED, [1, -1, 1]), (WEIGHTED, [0.5, -1.25, 0.5]))
        for name, text in forms.items()
    ],
)
def test_lists_as_they_are_saved(tmp_path, text, weights, declared):
    found = read(tmp_path, text)
    assert found.weights.to_dict() == dict(zip(["IFNG", "STAT1", "IDO1"], weights, strict=True))
    assert found.declared == declared


def test_lists_from_excel(tmp_path):
    table = pd.DataFrame({"Entrez ID": [3458, 6772], "Weight": [0.5, -2]})
    table.to_excel(tmp_path / "genes.xlsx", index=False, startrow=2)
    expected = {"3458": 0.5, "6772": -2}
    assert read_gene_list(tmp_path / "genes.xlsx").weights.to_dict() == expected
    for encoding in ("utf-8-sig", "utf-16"):
        assert read(tmp_path, table.to_csv(sep="\t", index=False), encoding).weights.to_dict() == expected


def test_a_probe_without_a_symbol_stays_in_the_signature(tmp_path):
    found = read(tmp_path, "Symbol\tProbe set\tWeight\nA\t1_at\t1\n\t2_at\t2\n---\t3_at\t3\n")
    assert found.weights.to_dict() == {"A": 1, "2_at": 2, "3_at": 3}
    assert found.other_ids["A"] == "1_at"


def test_where_only_genes_are_wanted_other_columns_do_not_matter(tmp_path):
    assert list(read(tmp_path, "HR\tgene\n1.5\tA\n0.7\tB\n", weighted=False).weights.index) == ["A", "B"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("gene\n", "lists no genes"),
        ("weight\n0.5\n2\n", "no genes"),
        ("gene\tHR\nA\t1.5\nB\t0.7\n", "'HR' may or may not be weights"),
        ("gene\tgroup\nA\thigh risk\nB\tlow risk\n", "'group' may or may not be weights"),
        ("gene,weight,direction\nA,0.5,up\nB,0.3,down\n", "'weight' has no signs"),
        ("gene,beta,weight\nA,0.5,2\nB,0.3,3\n", "could both be"),
        ("IFNG\t3458\nSTAT1\t6772\n", "ids or weights"),
        ("up\tdown\nA\tB\nC\tD\n", "several columns"),
        ("gene,weight\nA,0.5\nB,\n", "line 3: '' is no weight"),
        ("gene,weight\nA,0\nB,0\n", "not all 0"),
    ],
)
def test_what_could_be_misread_is_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=f"genes.txt.*{message}"):
        read(tmp_path, text)
