"""When each person speaks, from the sound alone, by the rule of Audacity's Label Sounds."""

from collections.abc import Sequence

import numpy as np
import scipy

from convolens.core.arrays import Array
from convolens.core.readers.audio import RATE
from convolens.core.signals.spans import runs

BLOCK = 0.01  # Seconds.
SILENCE_BLOCKS = 20
LABEL_BLOCKS = 80
BLEED_BLOCKS = 9  # Covers the delay and echo between two microphones.

# In dB:
BELOW_SPEAKING_LEVEL = 30.0
ABOVE_NOISE = 12.0
ABOVE_BLEED = 8.0
NEAR_SPEAKING_LEVEL = 10.0
DIGITAL_SILENCE = -200.0


def block_levels(sound: Array) -> Array:
    """The RMS of each 10 ms, in dB of full scale."""
    block_size = round(BLOCK * RATE)
    block_count = len(sound) // block_size
    blocks = sound[: block_count * block_size].reshape(-1, block_size)
    power = np.einsum("ij,ij->i", blocks, blocks).astype(float) / block_size
    return 10 * np.log10(np.maximum(power, 10 ** (DIGITAL_SILENCE / 10)))


def label_sounds(loud: Array) -> Array:
    """Join loud blocks into labels, each with a start and an end in seconds.

    A label closes once more than 0.2 s of silence has passed and it opened more than 0.8 s ago.
    """
    labels: list[list[int]] = []
    for start, end in runs(loud).tolist():
        if labels and _is_still_open(labels[-1], start):
            labels[-1][1] = end
        else:
            labels.append([start, end])
    return np.round(np.array(labels).reshape(-1, 2) * BLOCK, 2)


def _is_still_open(label: list[int], block: int) -> bool:
    start, end = label
    return block - end <= SILENCE_BLOCKS or block - start <= LABEL_BLOCKS


def _speaking_level(levels: Array) -> float:
    return float(np.percentile(levels, 99))


def relative_threshold(levels: Array) -> float:
    """Well under the channel's speaking level and above its noise, so that the gain makes no difference."""
    noise_level = float(np.percentile(levels, 2))
    return max(_speaking_level(levels) - BELOW_SPEAKING_LEVEL, noise_level + ABOVE_NOISE)


def _coupling(levels: Array, source: Array) -> float:
    """How loud `source`'s voice arrives in this microphone, in dB relative to its own."""
    source_speaks = source >= _speaking_level(source) - NEAR_SPEAKING_LEVEL
    return float(np.percentile((levels - source)[source_speaks], 25))


def _above_bleed(levels: Array, other: Array) -> Array:
    """The blocks that are louder than the other microphone's voice could make them."""
    inward = _coupling(levels, other)
    outward = _coupling(other, levels)
    # Two voices are each weaker in the other's microphone. With only one, it belongs to the louder.
    has_bleed = inward + outward < -ABOVE_BLEED or inward < outward
    if not has_bleed:
        return np.ones(len(levels), bool)
    return levels > scipy.ndimage.maximum_filter1d(other, BLEED_BLOCKS) + inward + ABOVE_BLEED


def detect_speech(channels: Sequence[Array], threshold: float | None = None) -> list[Array]:
    """Find each microphone's speech. A voice that bleeds in from another microphone does not count.

    Parameters
    ----------
    channels
        The `block_levels` of each microphone in one conversation.
    threshold
        The level of speech, in dB of full scale. By default, each microphone's `relative_threshold`.

    Returns
    -------
    list of numpy.ndarray
        For each microphone, the start and end of each stretch of speech, in seconds.
    """
    length = max(map(len, channels))
    padded = [np.pad(levels, (0, length - len(levels)), constant_values=DIGITAL_SILENCE) for levels in channels]
    speech = []
    for recorded, levels in zip(channels, padded, strict=True):
        channel_threshold = relative_threshold(recorded) if threshold is None else threshold
        loud = levels >= channel_threshold
        for other in padded:
            if other is not levels:
                loud &= _above_bleed(levels, other)
        speech.append(label_sounds(loud))
    return speech
