"""A corpus, summed up so that a misread shows at once."""

from tokenizer_lab.corpus.survey import Survey
from tokenizer_lab.metrics.catalogue import Metric
from tokenizer_lab.reading.model import Corpus

COLUMNS = {
    "passages": Metric("Passages", ",.0f", "The units held out: records, files or runs of lines."),
    "duplicates": Metric("Duplicates", ".1%", "Share of passages that repeat an earlier one."),
}


def corpus_row(corpus: Corpus, survey: Survey) -> dict[str, object]:
    return {
        "corpus": corpus.name,
        "kind": corpus.kind,
        "text_bytes": survey.text_bytes,
        "passages": survey.passages,
        "scripts": ", ".join(script for script, share in survey.scripts.items() if share >= 0.05),
        "duplicates": survey.duplicate_share,
        "held_out_bytes": len(survey.held_out.data),
        "encoding": ", ".join(survey.notes.encodings),
        "text_column": ", ".join(survey.notes.text_columns) or None,
        "parallel_set": corpus.parallel,
        "format": ", ".join(survey.notes.formats),
        "skipped_records": sum(survey.notes.skipped_records.values()),
    }
