"""DOCX, HTML and PDF."""

import pytest

from qss_runtime.read import read_bytes
from read.sample_files import docx, paragraph, pdf

SPOKEN = [("Chair", "We fix the roof."), ("Clerk", "At what cost?")]
BREAK = "<w:br/>"


def said(data):
    return [(turn.speaker, turn.text) for turn in read_bytes(data)]


def row(*cells):
    return "<w:tr>" + "".join(f"<w:tc>{paragraph(cell)}</w:tc>" for cell in cells) + "</w:tr>"


@pytest.mark.parametrize(
    "body",
    [
        paragraph("Ch", "air", ": We fix ", "the roof.") + paragraph(BREAK, "Clerk: At what cost?"),
        "".join(paragraph(BREAK, name, f"   0:0{i}", BREAK, text) for i, (name, text) in enumerate(SPOKEN)),
        "".join(
            paragraph(f"0:0:{i}.0 --> 0:0:9.0", BREAK, name, BREAK, text)
            for i, (name, text) in enumerate(SPOKEN)
        ),
        "<w:tbl>" + row("Speaker", "Text") + "".join(row(*turn) for turn in SPOKEN) + "</w:tbl>",
        "<w:tbl>" + "".join(row(f"{name}:", text) for name, text in SPOKEN) + "</w:tbl>",
        paragraph("Chair: We fix the ", "<w:del><w:t>boiler</w:t></w:del>", "<w:ins><w:t>roof.</w:t></w:ins>")
        + paragraph("Clerk:", "<w:tab/>", "<w:instrText>PAGE</w:instrText>", "At what cost?"),
    ],
    ids=["runs", "teams", "older teams", "table", "table of labels", "tracked changes"],
)
def test_docx(body):
    assert said(docx(body)) == SPOKEN


@pytest.mark.parametrize(
    "html",
    [
        "<!DOCTYPE html><html><head><title>Board</title><style>p{}</style></head><body><nav>Home: here</nav>"
        "<h1>Board</h1><p><b>Chair:</b>&nbsp;We fix\n the <a href='x'>roof</a>.<p>Clerk: At what cost?"
        "<script>let a = '<p>'</script><footer>Owner: the city</footer></body></html>",
        "<p>Chair: We fix the roof.<br>Clerk: At what cost?</p>",
        "<html><pre>\n10:00 &lt;Chair&gt; We fix the roof.\n10:01 &lt;Clerk&gt; At what cost?</pre></html>",
        "<table><tr><th>Speaker<th>Text<tr><td>Chair<td>We fix the roof."
        "<tr><td>Clerk<td>At what cost?</table>",
        "<html><table><tr><td><p>Chair: We fix the roof.<p>Clerk: At what cost?</table></html>",
        "<dl><dt>Chair:<dd>We fix the roof.<dt>Clerk:<dd>At what cost?</dl>",
    ],
)
def test_html(html):
    assert said(html.encode()) == SPOKEN


def test_html_is_decoded_by_its_bytes_and_not_its_claim():
    html = '<html><meta charset="iso-8859-2"><p>Trésorière: très bien.</p></html>'
    assert said(html.encode("cp1252")) == said(html.encode()) == [("Trésorière", "très bien.")]


def test_pdf_pages_join_without_their_margins():
    body = [["Chair: We fix", "the old", "and worn"], ["roof.", "Clerk: At", "what"], ["kind", "of", "cost?"]]
    pages = [["Library Board 4 March", *lines, f"Page {n} of 3"] for n, lines in enumerate(body, 1)]
    assert said(pdf(pages)) == [
        ("Chair", "We fix the old and worn roof."),
        ("Clerk", "At what kind of cost?"),
    ]


def test_pdf_line_numbers():
    lines = [f"{number + 1} {': '.join(SPOKEN[number % 2])}" for number in range(24)]
    assert said(pdf([lines])) == SPOKEN * 12


def test_an_old_page_that_never_closes_its_tags():
    html = "<html>" + "".join(f"<p><font size=2>{name}: {text}" for name, text in SPOKEN) * 1000
    assert said(html.encode()) == SPOKEN * 1000
