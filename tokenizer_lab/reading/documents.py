"""Word, PDF, RTF, EPUB, OpenDocument text and HTML -> a record for each paragraph."""

import html
import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import suppress

from tokenizer_lab import limits
from tokenizer_lab.reading.decoding import NotText
from tokenizer_lab.reading.markup import RUBY_READING
from tokenizer_lab.reading.records import Record, Source
from tokenizer_lab.runtime import child, progress

_EXTRACT = """
import sys, kreuzberg
data = sys.stdin.buffer.read()
# Left alone, these would come out as Markdown.
inline = "a b strong i em u s del ins mark code kbd samp var sub sup q abbr cite dfn img".split()
config = kreuzberg.ExtractionConfig(
    use_cache=False,
    enable_quality_processing=False,
    disable_ocr=True,
    output_format="plain",
    html_options={"strip_tags": inline},
)
kind = %r or kreuzberg.detect_mime_type_from_bytes(data)
sys.stdout.buffer.write(kreuzberg.extract_bytes_sync(data, kind, config).content.encode())
"""
_XML_ENTITY = re.compile(rb"&(amp|lt|gt|quot|apos|#x?[0-9A-Fa-f]{1,7});")
_STAND_INS = {ord(sign): 0x10FF00 + ord(sign) for sign in "&<>\"'"}  # Private-use area.
_SIGNS = {stand_in: sign for sign, stand_in in _STAND_INS.items()}


def read(source: Source) -> Iterator[Record]:
    data = source.whole()
    with suppress(zipfile.BadZipFile, ValueError, RuntimeError):  # The library says what is wrong.
        data = _mended(data) if data.startswith(b"PK") else data
    if not (paragraphs := _paragraphs(source, data)) and data.startswith(b"%PDF"):
        raise NotText(
            f"{source.name} is a scanned PDF, with pictures of its pages and no text. Run text "
            "recognition (OCR) on it first.",
            "a scanned PDF",
        )
    return ({"text": each.translate(_SIGNS)} for each in paragraphs)


def read_page(source: Source) -> Iterator[Record]:
    """The paragraphs of an HTML page. Unlike other documents, it has an encoding to detect."""
    page = RUBY_READING.sub("", source.whole_text())
    paragraphs = _paragraphs(source, page.encode(), "text/html")
    return ({"text": each} for each in paragraphs)


def _mended(data: bytes) -> bytes:
    """The zipped document, rewritten so that kreuzberg 4.10 loses none of its text.

    That version drops Word's entities, such as &amp;, and the text of OpenDocument's links.
    """

    def spelled_out(entity: re.Match[bytes]) -> bytes:
        return html.unescape(entity[0].decode()).translate(_STAND_INS).encode()

    mended = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(mended, "w") as new:
        for name in dict.fromkeys(old.namelist()):
            part = old.read(name)
            if name.startswith("word/") and name.endswith(".xml"):
                part = _XML_ENTITY.sub(spelled_out, part)
            elif name == "content.xml":
                part = re.sub(rb"</?text:(a|span)(\s[^<>]*)?>", b"", part)
            new.writestr(name, part)
    return mended.getvalue()


def _paragraphs(source: Source, data: bytes, kind: str = "") -> list[str]:
    script = _EXTRACT % kind
    memory = limits.CHILD_MEMORY_BYTES
    ending = child.run(script, data, lambda _: progress.stop_if_cancelled(), memory)
    if ending.output is not None:
        return [
            part.strip() for part in re.split(r"\n\s*\n", ending.output.decode()) if part.strip()
        ]
    if re.search("(?i)password|encrypt", ending.log):
        raise NotText(
            f"{source.name} is locked with a password. Save a copy without one.", "locked"
        )
    cause = ending.reason.rpartition("Error: ")[2][:160]
    raise NotText(str(source.damaged("a document that can be read", cause)), "damaged")
