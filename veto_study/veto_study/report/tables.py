"""Tidy CSV: one row for each observation."""

import csv
import io
import math
import re
from collections.abc import Iterable, Iterator, Sequence

from veto_study.report.findings import MEASURES, Findings
from veto_study.report.statistics import Paired, Summary, summarise
from veto_study.trials.questionnaires import score
from veto_study.trials.results import Participant
from veto_study.trials.schedule import Step

WHO_AND_WHEN = ("participant", "scripted", "order", "visit", "condition", "task")
# Also after a separator, since a spreadsheet set to split at semicolons ignores our quotes.
_FORMULA = re.compile(r"(?:^|(?<=[;\t\r\n]))(?=[\s\"]*[=+\-@\uff1d\uff0b\uff0d\uff20])")

Row = Sequence[object]


def tables(findings: Findings) -> dict[str, bytes]:
    """By file name."""
    summaries = (
        (s.task, s.measure, condition, findings.is_scripted, *summarise(list(values.values())))
        for s in findings.samples
        for condition, values in s.values.items()
    )
    tests = (
        (sample.task, sample.measure, first, second, findings.is_scripted, *test, *adjusted)
        for sample, first, second, test, *adjusted in findings.comparisons
    )
    scores = (
        (*_who(p, step), step.questionnaire, score(form, answers.given))
        for p, step, answers in findings.forms
        if (form := findings.study.questionnaires[step.questionnaire]).scoring != "none"
    )
    pair, holms = ("first", "second", "scripted"), ("t_p_holm", "wilcoxon_p_holm")
    return {
        "trials.csv": csv_file(
            (*WHO_AND_WHEN, "attempt", "day", "outcome", *MEASURES), _trials(findings)
        ),
        "answers.csv": csv_file(
            (*WHO_AND_WHEN, "questionnaire", "question", "answer"), _answers(findings)
        ),
        "scores.csv": csv_file((*WHO_AND_WHEN, "questionnaire", "score"), scores),
        "summary.csv": csv_file(
            ("task", "measure", "condition", "scripted", *Summary._fields), summaries
        ),
        "tests.csv": csv_file(("task", "measure", *pair, *Paired._fields, *holms), tests),
    }


def csv_file(columns: Sequence[str], rows: Iterable[Row]) -> bytes:
    """With the mark by which Excel knows UTF-8."""
    text = io.StringIO()
    csv.writer(text).writerows([columns, *([_cell(value) for value in row] for row in rows)])
    return text.getvalue().encode("utf-8-sig", "replace")


def _cell(value: object) -> object:
    if isinstance(value, str):
        return _FORMULA.sub("'", value.replace("\0", ""))
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return "" if math.isnan(value) else f"{value:.10g}"
    return value


def _who(person: Participant, step: Step) -> Row:
    return person.id, person.scripted, " ".join(person.order), step.visit, step.condition, step.task


def _trials(findings: Findings) -> Iterator[Row]:
    for trial in findings.trials:
        person, step, number, attempt = trial
        ran = attempt if trial.outcome != "skipped" else None
        figures = (ran and getattr(ran.score, measure) for measure in MEASURES)
        yield (
            *_who(person, step),
            number or None,
            attempt and attempt.day,
            trial.outcome,
            *figures,
        )


def _answers(findings: Findings) -> Iterator[Row]:
    for person, step, answers in findings.forms:
        for question in findings.study.questionnaires[step.questionnaire].questions:
            answer = answers.given.get(question.id, "")
            is_number = question.is_scale and answer in question.choices
            value = float(answer) if is_number else answer
            yield (*_who(person, step), step.questionnaire, question.id, value)
