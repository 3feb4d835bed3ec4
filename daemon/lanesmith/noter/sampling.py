"""The constants that shape how charts are drawn, each with the measure that it is there for.

A pair has the value for easy charts, then for hard ones, unless it says otherwise.
"""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Sampling:
    plan: bool = True  # off: every bar gets the chart's average
    pointers: bool = True  # off: no choice sees where the music repeats

    # The music settles how busy a bar is; where holds and jacks go is more a mapper's choice.
    level_temperature: float = 0.1
    habit_temperature: float = 0.35
    hold_contrast: float = 1.5  # an exponent that gathers holds into passages: the holds' AUC
    plan_doubt: float = 0.85

    # "Hearing" adds the rhythm part's own logit to a choice's. It buys agreement with the mapper.
    row_temperature: float = 0.7
    row_hearing: float = 2
    row_bias: float = 1.1  # onset F1 against filler
    hard_chart_veto: float = 1.3  # filler, and stops played through
    follow: float = 4  # logits for each spread that a tick stands out on the layer to follow

    size_temperature: tuple[float, float] = 0.5, 0.8  # in 4K, and from 7K: chords kept
    chord_hearing: float = 1.4
    chord_centring: float = 0.55  # of its place's usual score, taken off: the rhythm's AUC
    hold_temperature: float = 0.4  # of whether a row has holds: holds kept
    hold_hearing: float = 2.2
    hold_company: float = 0.25  # of the four nearest rows' mean score, added: lone holds
    joint_holds: float = 0.6  # logits for starting several at once: the holds' AUC

    # Logits against a row and a note, for each one that its passage is ahead: shape.
    row_pace: float = 1.7
    note_pace: float = 1.35
    plan_share: float = 0.4  # of a bar's rows and size; the rhythm part has the rest: shape
    fuller: float = 1.06  # a factor on the planned size: the first draft's stars

    melody: float = 15  # a factor on the tune's learned pull: following the melody
    recall: float = 3.2  # logits for copying from another phrase: motifs
    balance: float = 1  # logits against a lane that is used twice as much as the rest, in 4K
    fatigue: float = 1.2  # logits against going on with a jack or a one-hand trill: trills
    breach: float = 0.5  # logits against each breach of a guideline

    # Logits for each further row or note, when a bar should be e times as hard.
    row_push: tuple[float, float] = 5, 17
    chord_push: tuple[float, float] = 4, 2
    row_push_alone: float = 3  # a factor on it, where the share of chords is asked for

    # Tokens that are decided in order. Longer stretches keep an idea better, and take longer.
    beat_stride: int = 40
    accent_stride: int = 112
    lane_stride: int = 112
    hold_stride: int = 32
