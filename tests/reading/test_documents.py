"""Documents, pages, captions and translations give their text, and nothing else."""

import io
import zipfile

import pypdf
import pytest
from reading.test_real_files import read

from tokenizer_lab import LabError
from tokenizer_lab.reading.extracting import Reading
from tokenizer_lab.reading.sniffing import sniff

TEXTS = ["Grüße aus Köln & Bonn.", "नमस्ते दुनिया।", "Привет, мир."]
ESCAPED = [text.replace("&", "&amp;") for text in TEXTS]


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def paragraphs(form):
    return "".join(map(form.format, ESCAPED))


def pdf(content):
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        "<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents 4 0 R"
        "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>",
        f"<</Length {len(content)}>>\nstream\n{content}\nendstream",
    ]
    text, places = "%PDF-1.4\n", ""
    for number, each in enumerate(objects, 1):
        places += f"{len(text):010} 00000 n \n"
        text += f"{number} 0 obj\n{each}\nendobj\n"
    end = f"trailer\n<</Root 1 0 R/Size 5>>\nstartxref\n{len(text)}\n%%EOF\n"
    return f"{text}xref\n0 5\n0000000000 65535 f \n{places}{end}".encode()


PAGE = (
    "<html><head><style>p {color: red}</style><script>let a = 1</script></head>"
    f"<body>{paragraphs('<p><b>{}</b></p>')}</body></html>"
)
OASIS = "urn:oasis:names:tc:opendocument:xmlns"
WORD = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
DOCUMENTS = {
    "a.docx": zipped(
        {
            "[Content_Types].xml": "<Types/>",
            "word/document.xml": f'<w:document xmlns:w="{WORD}"><w:body>'
            f"{paragraphs('<w:p><w:r><w:t>{}</w:t></w:r></w:p>')}</w:body></w:document>",
        }
    ),
    "a.odt": zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.text",
            "content.xml": f'<office:document-content xmlns:office="{OASIS}:office:1.0" '
            f'xmlns:text="{OASIS}:text:1.0"><office:body><office:text>'
            f"{paragraphs('<text:p><text:a>{}</text:a></text:p>')}</office:text></office:body>"
            "</office:document-content>",
        }
    ),
    "a.epub": zipped(
        {
            "mimetype": "application/epub+zip",
            "META-INF/container.xml": '<container><rootfiles><rootfile full-path="a.opf"/>'
            "</rootfiles></container>",
            "a.opf": '<package><metadata/><manifest><item id="a" href="a.xhtml" media-type='
            '"application/xhtml+xml"/></manifest><spine><itemref idref="a"/></spine></package>',
            "a.xhtml": PAGE,
        }
    ),
    "a.rtf": "{\\rtf1\\ansi "
    + "".join("".join(c if c.isascii() else f"\\u{ord(c)}?" for c in t) + "\\par " for t in TEXTS)
    + "}",
    "a.html": PAGE,
    "b.HTM": PAGE.encode("utf-16"),
    "a.po": 'msgid ""\nmsgstr "Language: de\\n"\n\n#~ msgid "Old"\n#~ msgstr "Alt"\n\n'
    + f'#: a.py:1\nmsgid "a"\nmsgstr ""\n"{TEXTS[0][:6]}"\n"{TEXTS[0][6:]}"\n\n'
    + 'msgid "b"\nmsgstr ""\n\n'
    + f'msgid "c"\nmsgid_plural "d"\nmsgstr[0] "{TEXTS[1]}"\nmsgstr[1] "{TEXTS[2]}"\n',
}
WRITTEN = pdf("BT /F 12 Tf 50 700 Td (The rain came early.) Tj ET")


@pytest.mark.parametrize("name", DOCUMENTS)
def test_a_document_gives_its_paragraphs(write, name):
    assert read(write(name, DOCUMENTS[name]))[0].splitlines() == TEXTS


def test_a_pdf_gives_its_text_and_one_without_is_refused_by_name(write):
    locked = pypdf.PdfWriter(clone_from=io.BytesIO(WRITTEN))
    locked.encrypt("secret")
    locked.write(write("papers/locked.pdf", b""))
    scan = write("papers/scan.pdf", pdf("0 0 100 100 re f"))
    for name, cause in (("locked", "password"), ("scan", "OCR")):
        with pytest.raises(LabError, match=f"{name}.pdf.*{cause}"):
            read(scan.with_stem(name))
    text, notes = read(write("papers/rain.pdf", WRITTEN).parent)
    assert (text, list(notes.skipped)) == ("The rain came early.\n", ["locked.pdf", "scan.pdf"])


@pytest.mark.parametrize("name", ["a.docx", "a.epub", "a.pdf"])
def test_a_cut_document_is_an_error(write, name):
    with pytest.raises(LabError, match=name):
        read(write(name, DOCUMENTS.get(name, WRITTEN)[:60]))


def test_a_page_in_a_repository_is_code(write):
    write("repo/app.py", "pass\n")
    assert PAGE in read(write("repo/index.html", PAGE).parent)[0]
    seen = sniff(zipped({"app.py": "pass\n"}), "repo.zip", Reading())
    assert (seen.kind, seen.opening) == ("code", "pass\n")


def test_rolling_captions_are_read_once(write):
    cues = [
        ("00.000", "02.000", " \nthe<00:00:01.000><c> rain</c>"),
        ("02.000", "02.010", "the rain\n "),
        ("02.010", "04.000", "the rain\ncame<00:00:03.000><c> early</c>"),
        ("04.000", "04.010", "came early\n "),
        ("09.000", "10.000", "came early"),
    ]
    text = "".join(f"00:00:{a} --> 00:00:{b} align:start\n{said}\n\n" for a, b, said in cues)
    assert read(write("a.vtt", f"WEBVTT\n\n{text}"))[0] == "the rain\ncame early\ncame early\n"


@pytest.mark.parametrize(
    ("said", "text"),
    [
        ("<ruby>漢字<rt>かんじ</rt></ruby>を<ruby>読<rt>よ</ruby>む", "漢字を読む"),
        (f"&#{'9' * 5000}; &amp;", f"&#{'9' * 5000}; &"),
    ],
    ids=["ruby", "digits"],
)
def test_a_cue_gives_what_is_said(write, said, text):
    assert read(write("a.vtt", f"WEBVTT\n\n00:01.000 --> 00:02.000\n{said}\n"))[0] == f"{text}\n"


def test_a_page_leaves_out_ruby_readings(write):
    page = "<html><p><ruby>漢字<rp>(</rp><rt>かんじ</rt><rp>)</rp></ruby>を読む</p></html>"
    assert read(write("a.html", page))[0] == "漢字を読む\n"


def test_no_code_leaks_from_a_tmx_subflow(write):
    segment = 'See <ph>&lt;img alt="<sub>a map</sub>" src="x"&gt;</ph>this.'
    text = f'<tmx><body><tu><tuv xml:lang="en"><seg>{segment}</seg></tuv></tu></body></tmx>'
    assert read(write("a.tmx", text))[0] == "See this.\n"
