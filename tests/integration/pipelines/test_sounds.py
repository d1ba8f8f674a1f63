"""Whose sound is whose, and when it is fit to use."""

from dataclasses import replace

import numpy as np
import pytest

from convolens.core.errors import InputError, Problems
from convolens.core.media.sources.sound import Sound
from convolens.core.media.sources.sounds import read_sounds
from convolens.core.readers.audio import RATE, read_audio
from convolens.core.study.recordings import Recording
from convolens.pipelines.runtime.cache import Cache
from convolens.pipelines.steps.media import Media
from tests.helpers import load, workers_in, write
from tests.unit.readers.media_files import encode, onsets, overwritten, plain_pictures, saved, tone

ANN = tone([(1, 3), (6, 7)], 10, 220, noise=0.001)
BEN = tone([(4, 5), (8, 9)], 10, 130, noise=0.001)
MIX = ANN + BEN


def wav(folder, name, *channels):
    return saved(folder, name, encode("wav", "pcm_s16le", [channels]))


def read(folder, *rows, **shared):
    people = [Recording("c", name, **shared | row) for name, row in zip(["Ann", "Ben"], rows, strict=False)]
    return read_sounds(Cache(folder / "cache"), people)


def left_out(files):
    (report,) = files.reports.values()
    return {entry.reason.split(",")[0]: entry for entry in report.left_out}


def test_different_tracks_need_the_track_column(tmp_path):
    path = saved(tmp_path, "a.mp4", encode("mp4", "aac", [[ANN, ANN], [BEN, BEN]]))
    with pytest.raises(InputError, match=r"it has 2 sound tracks.*'track'"):
        read(tmp_path, {"channel": 1}, {"channel": 2}, audio=path)
    files = read(tmp_path, {"track": 1}, {"track": 2}, audio=path)
    assert np.array([onsets(sound.read()) for sound in files.sounds]) == pytest.approx(
        np.array([[1, 6], [4, 8]]), abs=0.01
    )
    assert files.mixed == [False, False]
    with pytest.raises(InputError, match="no track 3"):
        read(tmp_path, {"track": 3}, audio=path)
    with pytest.raises(InputError, match="no channel 3"):
        read(tmp_path, {"track": 1, "channel": 3}, audio=path)


def test_silent_tracks_and_copies_need_no_choice(tmp_path):
    files = read(tmp_path, {"audio": saved(tmp_path, "a.mkv", encode("matroska", "aac", [0 * ANN, ANN, ANN / 2]))})
    assert files.sounds[0].track == 2
    assert {reason: entry.names for reason, entry in left_out(files).items()} == {
        "silent": ["1"],
        "a copy of the track that is used": ["3"],
    }


def test_a_mix_is_no_copy_of_one_of_its_voices(tmp_path):
    with pytest.raises(InputError, match="2 sound tracks"):
        read(tmp_path, {"audio": saved(tmp_path, "a.mkv", encode("matroska", "flac", [MIX, ANN]))})


def test_opposite_polarity_cancels_no_voice(tmp_path):
    (sound,) = read(tmp_path, {"audio": wav(tmp_path, "a.wav", ANN, -ANN)}).sounds
    assert onsets(sound.read()) == pytest.approx([1, 6], abs=0.01)
    with pytest.raises(InputError, match="opposite polarity"):
        read(tmp_path, {"audio": wav(tmp_path, "b.wav", ANN, BEN - ANN)})


@pytest.mark.parametrize("kind", ["dual mono", "copy", "quieter", "mp3", "delayed"])
def test_two_people_with_one_voice(tmp_path, kind):
    first = {"audio": wav(tmp_path, "a.wav", MIX, MIX), "channel": 1}
    second = {
        "dual mono": lambda: first | {"channel": 2},
        "copy": lambda: {"audio": wav(tmp_path, "b.wav", MIX, MIX)},
        "quieter": lambda: {"audio": wav(tmp_path, "b.wav", -0.05 * MIX)},
        "mp3": lambda: {"audio": saved(tmp_path, "b.mp3", encode("mp3", "mp3", [MIX]))},
        "delayed": lambda: {"audio": saved(tmp_path, "b.aac", encode("adts", "aac", [MIX[12345:]]))},
    }[kind]()
    with pytest.raises(InputError, match="'Ann', 'Ben' in 'c' would have one voice") as refusal:
        read(tmp_path, first, second)
    assert len(refusal.value.problems) == 1
    assert read(tmp_path, first, second, transcript=tmp_path / "t.csv").mixed == [True, True]


@pytest.mark.parametrize(
    "channels",
    [
        (ANN + 0.4 * BEN, BEN + 0.4 * ANN),
        (ANN, 0.1 * ANN + tone([], 10, 1, noise=0.001)),
        (ANN, tone([(1, 3), (6, 7)], 10, 130, noise=0.001)),
        (0 * ANN, 0 * ANN),
    ],
    ids=["bleed", "bleed into a listener", "in chorus", "silence"],
)
def test_two_microphones_are_not_one_voice(tmp_path, channels):
    files = read(tmp_path, {"channel": 1}, {"channel": 2}, audio=wav(tmp_path, "a.wav", *channels))
    assert files.mixed == [False, False]


@pytest.mark.parametrize("name", ["SNG0072", "SNG1263", "SNG1640"])
def test_real_calls_with_bleed_and_their_mix(samples, tmp_path, name):
    first, second = (read_audio(samples / f"two-channel-audio/{name}.wav", channel, 0, 40) / 2 for channel in (1, 2))
    bled = wav(tmp_path, "a.wav", first + 0.3 * second, second + 0.3 * first)
    assert read(tmp_path, {"channel": 1}, {"channel": 2}, audio=bled).mixed == [False, False]
    copy = saved(tmp_path, "c.ogg", encode("ogg", "libopus", [(first + second) / 3]))
    with pytest.raises(InputError, match="one voice"):
        read(tmp_path, {"audio": wav(tmp_path, "b.wav", first + second)}, {"audio": copy})


def test_a_long_loss_does_not_pass_for_silence(tmp_path):
    data = encode("flac", "flac", [tone([], 20)])
    files = read(tmp_path, {"audio": saved(tmp_path, "a.flac", overwritten(data, 0.5, 0.55))})
    assert sum(entry.seconds for entry in left_out(files).values()) == pytest.approx(1.2, abs=0.4)
    path = saved(tmp_path, "b.flac", overwritten(data, 0.5, 0.8))
    with pytest.raises(InputError, match="would count as silence"):
        read(tmp_path, {"audio": path})
    files = read(tmp_path, {"audio": path, "start": 1.0, "end": 9.0})
    assert left_out(files)["outside the conversation"].seconds == 12
    assert read(tmp_path, {"audio": path, "start": 17.0}).sounds[0].duration == 3


def test_a_muted_call_is_silence_but_a_dropout_or_damage_is_not(tmp_path):
    def without_middle(codec):
        return encode("matroska", codec, [tone([(16, 17)], 20)], keep=lambda time: not 5 <= time < 15)

    files = read(tmp_path, {"audio": saved(tmp_path, "a.webm", without_middle("libopus"))})
    assert onsets(files.sounds[0].read()) == pytest.approx([16], abs=0.02)
    assert left_out(files)["no sound was sent"].seconds == pytest.approx(10, abs=0.05)
    damaged = overwritten(encode("webm", "libopus", [tone([], 20)]), 0.3, 0.6)
    for data in (without_middle("aac"), damaged):
        with pytest.raises(InputError, match="would count as silence"):
            read(tmp_path, {"audio": saved(tmp_path, "b.mkv", data)})


def test_channels_cannot_split_a_stretch_that_is_mono(tmp_path):
    path = saved(tmp_path, "a.mp3", encode("mp3", "mp3", [[ANN, BEN]]) + encode("mp3", "mp3", [MIX]))
    with pytest.raises(InputError, match="fewer channels"):
        read(tmp_path, {"channel": 1}, {"channel": 2}, audio=path)
    assert read(tmp_path, {"channel": 1}, {"channel": 2}, audio=path, end=10.0).mixed == [False, False]


def test_automatic_transcripts_keep_their_keys(tmp_path):
    sound = Sound(wav(tmp_path, "a.wav", ANN), None, 0.0, len(ANN) / RATE)
    key = Cache(tmp_path).lasting_key
    assert key(sound) == key([sound.path, None, 0.0, 10.0]) != key(replace(sound, track=2))


def test_a_videos_sound_serves_where_it_is_one_persons(tmp_path):
    def sounds_used(*rows):
        write(tmp_path, "recordings.csv", "\n".join(["conversation,participant,video,track,face", *rows]))
        problems = Problems()
        study = Media.planned(load(tmp_path), workers_in(tmp_path), problems).study()
        problems.raise_errors()
        return [bool(row.audio) for row in study.recordings]

    write(tmp_path, "f.csv", "timestamp,AU12_r\n0,1\n")
    for name, tracks in {"both": [ANN, BEN], "ann": [ANN], "ben": [BEN], "mix": [MIX], "copy": [MIX / 2]}.items():
        saved(tmp_path, f"{name}.mp4", encode("mp4", "aac", tracks, pictures=plain_pictures(range(5))))
    assert sounds_used("c,a,both.mp4,1,f.csv", "c,b,both.mp4,2,f.csv") == [True, True]
    assert sounds_used("c,a,both.mp4,,f.csv", "c,b,both.mp4,,f.csv") == [False, False]
    assert sounds_used("c,a,ann.mp4,,f.csv", "c,b,ben.mp4,,f.csv") == [True, True]
    assert sounds_used("c,a,mix.mp4,,f.csv", "c,b,copy.mp4,,f.csv") == [False, False]
