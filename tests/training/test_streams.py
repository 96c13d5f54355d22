import numpy as np
import pytest

from soundmon_train.data.catalogue import find_dataset
from soundmon_train.data.own import TimedLabel
from soundmon_train.streams.building import HARMLESS, RATE, Stream, StreamBuilder
from soundmon_train.streams.scoring import rate_interval, tally
from soundmon_train.streams.tuning import ScoredStreams, Tuner


def test_what_is_found_missed_and_false():
    placed = [TimedLabel("dog", 1, 5), TimedLabel("dog", 10, 12), TimedLabel("siren", 20, 25)]
    reported = [
        TimedLabel("dog", 1.2, 2),
        TimedLabel("dog", 4, 6),
        TimedLabel("dog", 12, 13),
        TimedLabel("dog", 21, 22),
    ]
    counts = tally(placed, reported)
    assert (counts["dog"].placed, counts["dog"].found, counts["dog"].false) == (2, 1, 2)
    assert counts["dog"].onset_errors_s + counts["dog"].duration_errors_s == pytest.approx([0.2, 0.8])
    assert (counts["dog"] + counts["siren"]).f1 == pytest.approx(1 / 3)
    assert rate_interval(10, 2) == pytest.approx((2.40, 9.20), abs=0.01)


def test_streams_are_seeded_and_hold_sounds_where_they_say(esc50):
    builder = StreamBuilder(find_dataset("ESC-50", [esc50]), "dev")
    for condition in ("open", "wall", "camera"):
        stream, again = next(builder.in_condition(condition)), next(builder.in_condition(condition))
        assert np.array_equal(stream.samples, again.samples)
        assert stream.placed
        for _, start_s, end_s in stream.placed:
            before, during = np.split(stream.samples[int((start_s - 1) * RATE) : int(end_s * RATE)], [RATE])
            assert 9 < 20 * np.log10(during.std() / before.std()) < 26


def test_tuning_separates_what_it_can_and_switches_off_what_it_cannot():
    def stream(condition, clear, hopeless):
        scores = np.tile(np.repeat([[0, 0], [clear, hopeless], [0, 0]], 25, 0), (10, 1))
        placed = [TimedLabel(label, 15 * n + 5, 15 * n + 10) for n in range(10) for label in ("clear", "hopeless")]
        return Stream(condition, np.zeros(150 * RATE), placed * (condition != HARMLESS), 0), scores[:, None].astype("f")

    streams, scores = zip(stream("open", 0.9, 0.8), stream(HARMLESS, 0.45, 0.99), strict=True)
    answers = iter(scores)
    scored = ScoredStreams(streams, lambda _: next(answers), labels=["clear", "hopeless"], hop_s=0.2, window_s=1)
    chosen = Tuner(scored).choose(false_event_cost=0.02)
    assert 0.45 < chosen["clear"].threshold < 0.9
    assert (chosen["clear"].enabled, chosen["hopeless"].enabled) == (True, False)
    assert scored.tallies(chosen)["open"]["clear"].f1 == 1


def test_a_label_without_development_audio_gets_a_cautious_threshold():
    chosen = Tuner(ScoredStreams([], np.zeros, labels=["gate"], hop_s=0.2, window_s=1)).choose(0.02)
    assert chosen["gate"].enabled
    assert chosen["gate"].threshold >= 0.5
