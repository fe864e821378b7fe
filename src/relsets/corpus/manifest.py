"""The manifest of a corpus: its inputs, and the versions of its files.

Field names are keys in `manifest.json`.
"""

from pydantic import BaseModel, field_serializer, field_validator

from relsets.corpus.diagnostics import CorpusWarning
from relsets.diagnostics import Diagnostic
from relsets.options.index import ReadOptions
from relsets.settings import get_home_path

# Stored for a file that must be read again whether or not it changes.
INVALID_FINGERPRINT = ""


class Input(BaseModel, frozen=True):
    """A file, directory or URL that a corpus is read from."""

    options: ReadOptions
    origins: dict[str, str] = {}  # path of each file, or the URL -> fingerprint when last read
    is_feed: bool | None = None  # None for files, and for a URL last read at archive version 1
    problems: tuple[str, ...] = ()  # why stored documents may be out of date


class Manifest(BaseModel, frozen=True):
    inputs: dict[str, Input] = {}
    into: str | None = None  # the OpenSearch source that replaces the local indexes
    archive_version: int = 1
    index_version: int = 0
    tokenizer_version: int = 1
    document_count: int = 0
    content_digest: str = ""
    language_warning: str | None = None
    language_sample_digest: str = ""  # of the documents in which the language was detected

    @field_serializer("inputs", when_used="json")
    def _relativize_locations(self, inputs: dict[str, Input]) -> dict[str, Input]:
        """Store an input under the home, such as a copied frame, so that it moves with the home."""
        prefix = f"{get_home_path().resolve()}/"
        return {location.removeprefix(prefix): entry for location, entry in inputs.items()}

    @field_validator("inputs")
    @classmethod
    def _resolve_locations(cls, inputs: dict[str, Input]) -> dict[str, Input]:
        home = get_home_path().resolve()
        return {
            location if "://" in location else str(home / location): entry
            for location, entry in inputs.items()
        }

    @property
    def warnings(self) -> list[Diagnostic]:
        """The warnings that every run on this corpus repeats."""
        warnings = [
            Diagnostic(CorpusWarning.STALE_INPUT, problem, {"location": location})
            for location, corpus_input in self.inputs.items()
            for problem in corpus_input.problems
        ]
        if self.language_warning:
            warnings.append(Diagnostic(CorpusWarning.NOT_ENGLISH, self.language_warning))
        return warnings
