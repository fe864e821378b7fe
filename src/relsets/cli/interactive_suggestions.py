"""`suggest --interactive`: one key for each term, with reranking in the background."""

import logging
import os
import select
import shutil
import sys
import textwrap
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
lazy import termios
lazy import tty

from relsets.cli.output import format_value
from relsets.diagnostics import Diagnostic
from relsets.errors import InputError
from relsets.flows.term_lists import find_suggestions
from relsets.option_names import format_option_name
from relsets.readers.term_lists import COLUMNS, Decision, TermList, write_term_list
from relsets.request_context import RequestContext
from relsets.tasks.term_lists.storage import load_term_list
lazy from relsets.options.term_lists import SuggestOptions

type Record = dict[str, Any]  # a row of `SUGGESTIONS`

KEY_DECISIONS = frozendict(y=Decision.ACCEPT, n=Decision.REJECT, s=Decision.UNDECIDED)
UNDO_KEY, QUIT_KEY, END_OF_INPUT = "u", "q", ("", "\x04")
PROMPT = "y accept, n reject, s skip, u undo, q quit > "
MIN_QUEUE_LENGTH = 40
SIGNAL_POLL_SECONDS = 0.2


class Reranker:
    """Keeps suggestions ready, and recomputes them on a thread after each change of the list."""

    def __init__(self, term_list: TermList, options: SuggestOptions) -> None:
        self._options = options.model_copy(update={"top": max(options.top, MIN_QUEUE_LENGTH)})
        self._context = RequestContext.create(options.max_requests)
        self._condition = threading.Condition()
        self._latest_list = self._ranked_list = term_list
        suggestions, self.initial_aliases = find_suggestions(
            term_list, self._options, self._context
        )
        self._records = suggestions.to_dicts()
        self._error: Exception | None = None
        self._worker: threading.Thread | None = None

    @property
    def warnings(self) -> tuple[Diagnostic, ...]:
        return self._context.diagnostics.warnings

    def submit_list(self, term_list: TermList) -> None:
        with self._condition:
            self._latest_list = term_list
            if self._worker is None:
                self._worker = threading.Thread(target=self._rerank_until_current)
                self._worker.start()

    def get_next_record(self, term_list: TermList) -> Record | None:
        """Return the best ready suggestion that `term_list` lacks. Wait only if there is none."""
        used = {name.lower() for entry in term_list.entries.values() for name in entry.spellings}
        with self._condition:
            while not self._error:
                unused = (
                    record
                    for record in self._records
                    if used.isdisjoint(map(str.lower, [record["term"], *record["aliases"]]))
                )
                if (record := next(unused, None)) or self._worker is None:
                    return record
                self._condition.wait()
            raise self._error

    def wait_until_current(self) -> None:
        with self._condition:
            self._condition.wait_for(lambda: self._worker is None)

    def close(self) -> None:
        """Drop the ranking that has not started, and wait for the one that has."""
        with self._condition:
            self._latest_list = self._ranked_list
            self.wait_until_current()

    def _rerank_until_current(self) -> None:
        while True:
            with self._condition:
                self._condition.notify_all()
                if self._error or self._latest_list is self._ranked_list:
                    self._worker = None
                    return
                self._ranked_list = term_list = self._latest_list
            try:
                suggestions, _ = find_suggestions(term_list, self._options, self._context)
                self._records = suggestions.to_dicts()
            except Exception as error:  # raised on the main thread
                self._error = error


class Session:
    """Reads the file again before each change, so that edits in another program are kept."""

    def __init__(self, options: SuggestOptions) -> None:
        self.path = Path(options.term_list).expanduser()
        self.reranker = Reranker(load_term_list(self.path, options.seeds), options)
        self.term_list = load_term_list(self.path, options.seeds, self.reranker.initial_aliases)
        write_term_list(self.term_list, self.path)
        self._pending = [
            {name: self.term_list.get_cell(index, name) for name in COLUMNS}
            for index, entry in self.term_list.entries.items()
            if entry.decision is Decision.UNDECIDED
        ]
        self._history: list[tuple[Record, bool]] = []  # with whether its row was appended

    def pop_record(self) -> Record | None:
        """Return an undone or undecided term if there is one, and otherwise a new suggestion."""
        if self._pending:
            return self._pending.pop(0)
        return self.reranker.get_next_record(self.term_list)

    def save_decision(self, record: Record, decision: Decision) -> None:
        term_list = load_term_list(self.path, ())
        is_appended = term_list.find_row(record["term"]) is None
        self._save_list(term_list.upsert_rows([record | {"decision": decision}]))
        self._history.append((record, is_appended))

    def undo_decision(self, current_record: Record) -> None:
        """Restore the row of the last decision, and ask for that term again."""
        self._pending.insert(0, current_record)
        if not self._history:
            return
        (record, is_appended), term_list = self._history.pop(), load_term_list(self.path, ())
        self._save_list(
            term_list.remove_row(record["term"])
            if is_appended
            else term_list.upsert_rows([record | {"decision": Decision.UNDECIDED}])
        )
        self._pending.insert(0, record)

    def format_counts(self) -> str:
        accepted, rejected = map(self.term_list.select_entries, (Decision.ACCEPT, Decision.REJECT))
        return f"{len(accepted)} accepted, {len(rejected)} rejected"

    def _save_list(self, term_list: TermList) -> None:
        term_list.get_accepted_entries()  # a list over the limit raises before it is written
        write_term_list(term_list, self.path)
        self.term_list = term_list
        self.reranker.submit_list(term_list)


def run_interactive_session(options: SuggestOptions) -> None:
    if sys.platform == "win32" or not sys.stdin.isatty():
        raise InputError(f"{format_option_name('interactive')} needs a POSIX terminal as its input")
    with _enable_single_keys(), _suppress_logging():
        session, reported_count = Session(options), 0
        try:
            while True:
                record = session.pop_record()
                for warning in session.reranker.warnings[reported_count:]:
                    print(f"\nnote: {format_value(warning.message)}")
                    reported_count += 1
                if record is None:
                    break
                key = _prompt_for_key(record, session.format_counts())
                if key == QUIT_KEY:
                    break
                if key == UNDO_KEY:
                    session.undo_decision(record)
                else:
                    session.save_decision(record, KEY_DECISIONS[key])
            print(f"\n{session.path}: {session.format_counts()}", flush=True)
        finally:
            session.reranker.close()


def _prompt_for_key(record: Record, counts: str) -> str:
    width = shutil.get_terminal_size().columns
    aliases, document_count = format_value(record["aliases"]), record["document_count"]
    details = {"aliases": aliases, "documents": format_value(document_count)}
    labels = (f"({name}: {value})" for name, value in details.items() if value)
    print(f"\n{format_value(record['term'])}", *labels, sep="  ")
    for passage in filter(None, record.get("passages") or [record["example"]]):
        text = format_value(passage)
        print(textwrap.fill(text, width, initial_indent="  - ", subsequent_indent="    "))
    print(f"[{counts}] {PROMPT}", end="", flush=True)
    while (key := _read_key()) not in (*KEY_DECISIONS, UNDO_KEY, QUIT_KEY):
        pass
    print(key)
    return key


def _read_key() -> str:
    # A signal that another thread receives does not interrupt a blocking read.
    while not select.select([sys.stdin], [], [], SIGNAL_POLL_SECONDS)[0]:
        pass
    key = os.read(sys.stdin.fileno(), 1).decode("latin-1").lower()
    return QUIT_KEY if key in END_OF_INPUT else key


@contextmanager
def _enable_single_keys() -> Iterator[None]:
    attributes = tty.setcbreak(sys.stdin)
    try:
        yield
    finally:
        termios.tcsetattr(sys.stdin, termios.TCSADRAIN, attributes)


@contextmanager
def _suppress_logging() -> Iterator[None]:
    """A warning from the background thread would be printed in the middle of the prompt."""
    logger = logging.getLogger("relsets")
    was_disabled, logger.disabled = logger.disabled, True
    try:
        yield
    finally:
        logger.disabled = was_disabled
