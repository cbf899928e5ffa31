"""The claims in hard_claims.txt and in the corpus, as (claim, assumptions, verdict)."""

import json
import re
from pathlib import Path


def hard_claims():
    for line in Path(__file__).with_name("hard_claims.txt").read_text().splitlines():
        if line and not line.startswith("#"):
            verdict, text = line.split(": ")
            claim, _, assumptions = text.partition(" | ")
            positive = [f"{name} >= 1" for name in sorted(set(re.findall(r"\b[A-Z]\b", text)))]
            yield claim, positive + list(filter(None, assumptions.split("; "))), verdict


def corpus_claims(corpus):
    for row in map(json.loads, (corpus / "claims" / "claims.jsonl").read_text().splitlines()):
        yield row["claim"], row["assume"], "proved" if row["holds"] else "refuted"
