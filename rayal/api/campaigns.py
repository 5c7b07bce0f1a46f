"""Run a campaign. Each method imports what it needs, so that `status` and a waiting `round` start quickly."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from rayal.api.values import Texts, taking_values
from rayal.campaign.intake import spool
from rayal.campaign.log.store import Store
from rayal.campaign.settings import CampaignSettings
from rayal.campaign.team.links import revoke_links_of_leavers
from rayal.campaign.team.prices import fix_first_prices
from rayal.errors import InputError, RayalError
from rayal.execution.executor import Compute
from rayal.settings.declaration import from_flags
from rayal.storage import folders
from rayal.storage.files import Location, Locations, urls_of

if TYPE_CHECKING:
    from rayal.annotate.launch import ServeResult
    from rayal.campaign.corrections.audit import AuditResult
    from rayal.campaign.corrections.regimes import RegimeResult
    from rayal.campaign.corrections.relabel_batch import RelabelResult
    from rayal.campaign.corrections.retraction import RetractResult
    from rayal.campaign.corrections.revision import ReviseResult
    from rayal.campaign.corrections.undo import UndoResult
    from rayal.campaign.creation import InitResult
    from rayal.campaign.export import ExportResult
    from rayal.campaign.intake.intake import IntakeResult
    from rayal.campaign.log.history import History
    from rayal.campaign.log.upkeep import GarbageResult, VerifyResult
    from rayal.campaign.rounds.cancellation import CancelResult, ReleaseResult
    from rayal.campaign.rounds.past import ReevaluateResult, WhatIfResult
    from rayal.campaign.rounds.round import RoundResult
    from rayal.campaign.status import Status
    from rayal.campaign.team.annotators import AnnotatorsResult
    from rayal.campaign.team.disputes import DisputesResult
    from rayal.formats.reader import ReadOptions

Outcome = dict[str, Any]


class Campaign:
    """A campaign in a folder or under an object-store prefix.

    Each method is the command of the same name, and returns what that prints with `--json`.
    """

    def __init__(self, location: Location) -> None:
        self._store = Store.open(os.fspath(location))

    @property
    def url(self) -> str:
        return self._store.url

    def __fspath__(self) -> str:
        return self.url

    @property
    def _latest(self) -> Store:
        """The store as it is now, with every answer that a server has saved."""
        spool.take_in(self._refreshed)
        return self._store

    @property
    def _refreshed(self) -> Store:
        """The store as it is now, once it has caught up with any change of the team or of the first prices."""
        self._store.refresh()
        revoke_links_of_leavers(self._store)
        fix_first_prices(self._store)
        return self._store

    def _store_for(self, dry_run: bool) -> Store:
        """The latest store. For a dry run, the saved answers are taken in only in memory."""
        if not dry_run:
            return self._latest
        store = Store(self.url, is_rehearsal=True)
        spool.take_in(store)
        return store

    @staticmethod
    @taking_values(labels=["train", "validation", "test"], words=["words"])
    def init(
        location: Location,
        *,
        pool: Texts,
        train: Locations | None = None,
        validation: Locations | None = None,
        test: Locations | None = None,
        words: Locations | None = None,
        base: Location | None = None,
        label_format: str | None = None,
        encoding: str | None = None,
        **settings: Any,
    ) -> InitResult:
        """Start a campaign. It buys any set of labels that is not given.

        `settings` are keys of campaign.toml.
        """
        from rayal.campaign.creation import create
        from rayal.formats.reader import ReadOptions

        stated = {name: value for name, value in settings.items() if value is not None}
        labels = {"seed": urls_of(train), "validation": urls_of(validation), "test": urls_of(test)}
        base_url = None if base is None else os.fspath(base)
        with _lasting_pool(pool, os.fspath(location)) as pool_url:
            checked = from_flags(CampaignSettings, pool=pool_url, **stated)
            read_options = ReadOptions(label_format, encoding, checked.skip_corrupt)
            return create(os.fspath(location), checked, labels, read_options, urls_of(words), base_url)

    def round(
        self, *, word: str | Sequence[str] = (), seed: int | None = None, compute: Compute | None = None
    ) -> RoundResult:
        """Take in the inbox, then select the next batch if enough of the last is back.

        The next batch also asks about a few pool rows that hold each `word`.
        """
        from rayal.campaign.rounds.round import run_round
        from rayal.campaign.rounds.wanted_words import want_words

        store = self._refreshed
        seed = _checked(seed)
        want_words(store, [word] if isinstance(word, str) else word)
        return run_round(store, compute, seed)

    @taking_values(labels=["files"])
    def ingest(
        self,
        files: Locations | None = None,
        *,
        annotator: str | None = None,
        add: bool = False,
        dry_run: bool = False,
        label_format: str | None = None,
        encoding: str | None = None,
    ) -> IntakeResult:
        """Take in these files, or else the inbox. A file that cannot be read raises, after the others are in.

        With `add`, the files hold your own labels, of sentences that the campaign never issued.
        """
        from rayal.campaign.intake.intake import Intake
        from rayal.formats.reader import ReadOptions

        if add:
            _refuse_beside("--add", {"--annotator": annotator})
            return self._add(urls_of(files), ReadOptions(label_format, encoding), dry_run)
        intake = Intake(self._store_for(dry_run), ReadOptions(label_format, encoding), dry_run, annotator)
        if urls := urls_of(files):
            intake.take_files(urls)
        elif annotator:
            raise InputError("--annotator needs files, since the inbox may hold several people's. Name the files.")
        else:
            intake.take_inbox()
        if intake.errors:
            raise InputError(" ".join(intake.errors))
        return intake.summary()

    def _add(self, urls: Sequence[str], read_options: ReadOptions, dry_run: bool) -> IntakeResult:
        from rayal.campaign.corrections.additions import add_labels
        from rayal.formats.label_files import data_files

        if not urls:
            raise InputError("--add needs files of your own labels. The inbox is for annotators' answers.")
        return add_labels(self._store_for(dry_run), data_files(urls), read_options, dry_run)

    def status(self) -> Status:
        """How accurate the model is, what was spent, what is out, and what to do next."""
        from rayal.campaign.status import status

        self._store.refresh()
        return status(self._store)

    def annotators(
        self, out: Location | None = None, *, to: str | None = None, overwrite: bool = False
    ) -> AnnotatorsResult:
        """Each annotator's work, agreement and pay. With `out`, also write them as a sheet."""
        from rayal.campaign.team.annotators import annotators

        return annotators(self._latest, None if out is None else os.fspath(out), to, overwrite)

    def disputes(self, out: Location, *, to: str | None = None, overwrite: bool = False) -> DisputesResult:
        """Write the sentences with a tied or unsure gap, with each person's answer, for the lead to rule on."""
        from rayal.campaign.team.disputes import briefing_of, write_disputes

        return write_disputes(self._latest.ledger(), os.fspath(out), to, overwrite, briefing_of(self._store))

    def audit(
        self,
        out: Location,
        *,
        n: int = 200,
        word: str | None = None,
        model: str | None = None,
        seed: int | None = None,
        device: str | None = None,
        to: str | None = None,
        overwrite: bool = False,
        compute: Compute | None = None,
    ) -> AuditResult:
        """Write the labels that are likeliest to be wrong, or those that cut `word` another way, as a batch."""
        from rayal.campaign.corrections import audit
        from rayal.campaign.team.disputes import briefing_of

        store = self._latest
        settings = store.settings()
        seed = settings.seed if seed is None else seed
        training = audit.training_of(model or settings.evaluated, seed, device or settings.device)
        request = audit.Request(os.fspath(out), to, overwrite, n, word, briefing_of(store), store.ledger().words())
        return audit.audit(audit.labels_in_campaign(store), request, training, compute)

    def serve(
        self,
        *,
        port: int = 8377,
        host: str = "127.0.0.1",
        url: str | None = None,
        new_link: str | None = None,
        on_ready: Callable[[ServeResult], object] | None = None,
        compute: Compute | None = None,
    ) -> ServeResult:
        """Serve the annotator's page to the team, and run the rounds, until interrupted.

        The links go to `on_ready`, or are printed if that is to a terminal.
        With `new_link`, only replace that person's link, and return it.
        """
        from rayal.annotate import launch
        from rayal.annotate.address import Address

        if new_link is not None:
            return launch.replace_link(Store.open(self.url), new_link, Address(host, port, url))
        announce = on_ready or (print if sys.stdout.isatty() else None)
        return launch.serve(Store.open(self.url), Address(host, port, url), announce, compute)

    def retract(
        self, annotator: str | None = None, *, delivery: int | Location | None = None, dry_run: bool = False
    ) -> RetractResult:
        """Take out a person's answers or a delivery's, and offer the sentences left empty to others."""
        from rayal.campaign.corrections.retraction import retract

        named = delivery if delivery is None or isinstance(delivery, int) else os.fspath(delivery)
        return retract(self._store_for(dry_run), annotator, named, dry_run)

    def report(
        self,
        out: Location | None = None,
        *,
        half_samples: int | None = None,
        seed: int | None = None,
        compute: Compute | None = None,
    ) -> Outcome:
        """Work out the gains and their uncertainty. With `out`, also write them as one HTML page."""
        from rayal.campaign.analysis.assessment import assess
        from rayal.campaign.model.round_pool import campaign_runner
        from rayal.report.page import campaign_page
        from rayal.storage.outputs import page_writer

        if half_samples is not None and not 0 <= half_samples <= 100:
            raise InputError("--half-samples must be from 0 to 100.")
        write = None if out is None else page_writer(os.fspath(out))
        seed = _checked(seed)
        with campaign_runner(self._store, compute) as runner:
            facts = assess(self._latest, runner, half_samples, seed)
        if write:
            write(campaign_page(facts))
        return dict(facts)

    def export(
        self,
        out: Location,
        *,
        arm: str | None = None,
        as_of: int | None = None,
        commit: int | None = None,
        set: str = "training",
        batch: int | None = None,
        to: str | None = None,
        overwrite: bool = False,
    ) -> ExportResult:
        """Write labels; or the model, to a name ending in .safetensors; or a round's batch."""
        from rayal.campaign import export

        store = self._latest
        path = os.fspath(out)
        if arm not in (None, "active", "passive"):
            raise InputError(f"--arm cannot be {arm!r}: it should be active or passive.")
        for_labels = {"--set": None if set == "training" else set, "--to": to}
        if batch is not None:
            _refuse_beside("--batch", for_labels | {"--arm": arm, "--as-of": as_of, "--commit": commit})
            return export.export_batch(store, path, batch, overwrite)
        if commit is not None and (as_of is not None or not 1 <= commit <= len(store.history)):
            raise InputError(f"--commit takes a number from 1 to {len(store.history)}, in place of --as-of.")
        commit = commit or export.end_of_round(store, as_of)
        if path.endswith(".safetensors"):
            _refuse_beside("a model", for_labels)
            return export.export_model(store, path, arm, commit, overwrite)
        return export.export_labels(store, path, set, arm, commit, to, overwrite)

    def cancel(self, round: int | None = None, *, relabel: int | None = None) -> CancelResult:
        """Stop waiting for a round's batch. Late answers to it still count."""
        from rayal.campaign.rounds.cancellation import cancel, cancel_relabelling

        if relabel is None:
            return cancel(self._latest, round)
        _refuse_beside("--relabel", {"--round": round})
        return cancel_relabelling(self._latest, relabel)

    def release(self, round: int | None = None, *, skipped: bool = False) -> ReleaseResult:
        """Let cancelled sentences be selected and issued again."""
        from rayal.campaign.rounds.cancellation import release

        return release(self._latest, round, skipped)

    @taking_values(labels=["files"])
    def revise(
        self,
        files: Locations | None = None,
        guideline: str | None = None,
        *,
        word: str | None = None,
        dry_run: bool = False,
        label_format: str | None = None,
        encoding: str | None = None,
    ) -> ReviseResult:
        """Mend labels, or record them under a new guideline. With `word` in place of files, cut it so everywhere."""
        from rayal.campaign.corrections.revision import revise, revise_word
        from rayal.formats.label_files import data_files
        from rayal.formats.reader import ReadOptions

        if bool(urls_of(files)) == (word is not None):
            raise InputError("Give either files of revised labels, or --word with a cut such as 'ข้าว|ผัด'.")
        if word is not None:
            return revise_word(self._store_for(dry_run), word, guideline, dry_run)
        read_options = ReadOptions(label_format, encoding)
        return revise(self._store_for(dry_run), data_files(urls_of(files)), guideline, read_options, dry_run)

    def undo(self, revision: int | None = None) -> UndoResult:
        """Undo that revision, or else the latest revision, retraction or ruling."""
        from rayal.campaign.corrections.undo import undo

        return undo(self._latest, revision)

    def relabel(self, n: int = 1000, *, dry_run: bool = False) -> RelabelResult:
        """Issue the old labels that the current guideline is likeliest to change."""
        from rayal.campaign.corrections.relabel_batch import relabel

        return relabel(self._store_for(dry_run), n, dry_run)

    def regime(
        self, test: Locations | None = None, *, label_format: str | None = None, encoding: str | None = None
    ) -> RegimeResult:
        """Fold both arms into the common seed, enlarge the test set, and restart both arms."""
        from rayal.campaign.corrections.regimes import start_regime
        from rayal.formats.reader import ReadOptions

        return start_regime(self._latest, urls_of(test), ReadOptions(label_format, encoding))

    def reevaluate(
        self,
        model: str | None = None,
        *,
        todays_labels: bool = False,
        seed: int | None = None,
        compute: Compute | None = None,
    ) -> ReevaluateResult:
        """Evaluate every past round under another model."""
        from rayal.campaign.rounds.past import reevaluate

        return reevaluate(self._latest, model, todays_labels, _checked(seed), compute)

    def what_if(
        self,
        round: int | None = None,
        *,
        model: str | None = None,
        same_labels: bool = False,
        seed: int | None = None,
        compute: Compute | None = None,
    ) -> WhatIfResult:
        """Select a past round again under today's labels, and compare with what was bought."""
        from rayal.campaign.rounds.past import what_if

        return what_if(self._latest, round, model, same_labels, _checked(seed), compute)

    def history(self) -> History:
        """The campaign's commits."""
        from rayal.campaign.log.history import history

        return history(self._latest)

    def verify(self) -> VerifyResult:
        """Check every stored byte against its hash."""
        from rayal.campaign.log.upkeep import verify

        return verify(Store.open(self.url))

    def gc(self, *, older_than: float = 7, dry_run: bool = False) -> GarbageResult:
        """Remove intermediate results older than this many days."""
        from rayal.campaign.log.upkeep import collect_garbage

        return collect_garbage(self._store, older_than, dry_run)


def _checked(seed: int | None) -> int | None:
    if seed is not None and seed < 0:
        raise InputError("--seed cannot be negative.")
    return seed


def _refuse_beside(what: str, flags: Mapping[str, object]) -> None:
    for flag, value in flags.items():
        if value is not None:
            raise InputError(f"{flag} does not go with {what}. Leave it out.")


@contextmanager
def _lasting_pool(pool: Texts, campaign: str) -> Iterator[str]:
    """Give the pool's URL. Texts in memory are written beside the campaign, and removed if it cannot be started."""
    if isinstance(pool, str | os.PathLike):
        yield os.fspath(pool)
        return
    from rayal.api.pools import build_pool

    url = f"{campaign.rstrip('/')}-pool"
    build_pool(pool, url, compute=Compute(inline=True))
    try:
        yield url
    except RayalError:
        folders.remove_folder(url)
        raise
