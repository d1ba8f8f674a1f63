import struct

import numpy as np
import pytest

from convolens.core.errors import InputError
from convolens.core.readers.audio import RATE, read_audio
from convolens.core.readers.audio.survey import survey_sound
from convolens.core.readers.media import media_kind
from convolens.core.simulation.talk import write_sound
from tests.helpers import write
from tests.unit.readers.media_files import encode, onsets, overwritten, plain_pictures, saved, tone


@pytest.mark.parametrize(
    ("suffix", "codec", "rate"),
    [
        ("wav", "pcm_s16le", 8000),
        ("wav", "pcm_s24le", 96000),
        ("flac", "flac", 44100),
        ("mp3", "mp3", 48000),  # PyAV 19.2 fails to write this one at 44,100.
        ("m4a", "aac", 48000),
    ],
)
@pytest.mark.parametrize("start", [0, 4.5])
def test_a_tone_keeps_its_channel_time_and_pitch(tmp_path, suffix, codec, rate, start):
    time = np.arange(8 * rate) / rate
    tone = 0.5 * np.sin(2 * np.pi * 440 * time) * ((time >= 5) & (time < 6))
    write_sound(path := tmp_path / f"a.{suffix}", np.array([0 * tone, tone]), rate, codec)
    sound = read_audio(path, 2, start, 7 - start)
    assert len(sound) == (7 - start) * RATE
    assert np.flatnonzero(np.abs(sound) > 0.25)[[0, -1]] / RATE + start == pytest.approx([5, 6], abs=0.005)
    assert np.abs(np.fft.rfft(sound)).argmax() / (7 - start) == pytest.approx(440, abs=1)
    assert np.abs(read_audio(path, 1)).max() < 0.01


def test_a_playlist_cannot_pull_in_other_files(tmp_path):
    write_sound(tmp_path / "other.flac", np.zeros((1, 8000)))
    with pytest.raises(InputError, match="not readable as sound"):
        read_audio(write(tmp_path, "a.wav", "ffconcat version 1.0\nfile other.flac\n"))


@pytest.mark.parametrize("title", ["会話の録音".encode("cp932"), "Gespräch 1".encode("latin-1")])
def test_tags_need_not_be_utf8(tmp_path, title):
    write_sound(path := tmp_path / "a.wav", np.full((1, RATE), 0.25), RATE, "pcm_s16le")
    tags = b"INFOINAM" + struct.pack("<I", len(title)) + title
    chunks = path.read_bytes()[8:] + b"LIST" + struct.pack("<I", len(tags)) + tags
    path.write_bytes(b"RIFF" + struct.pack("<I", len(chunks)) + chunks)
    assert read_audio(path).tolist() == [0.25] * RATE


def first_track(path):
    return survey_sound(path).contents.tracks[0]


def seconds_lost(track):
    return sum(gap.end - gap.start for gap in track.gaps)


@pytest.mark.parametrize(
    ("container", "codec", "options"),
    [("adts", "aac", None), ("webm", "libopus", {"live": "1"}), ("wav", "pcm_s16le", {"rf64": "always"})],
)
def test_the_length_is_measured(tmp_path, container, codec, options):
    sound = np.r_[np.random.default_rng(0).normal(0, 0.05, 4 * RATE), np.zeros(15 * RATE), tone([(0, 1)], 1)]
    path = saved(tmp_path, "a", encode(container, codec, [sound], options=options))
    assert first_track(path).seconds == pytest.approx(20, abs=0.15)
    assert first_track(path).gaps == []


@pytest.mark.parametrize(("size", "lost"), [(0, 0), (2 * RATE, 0), (20 * RATE, 6), (2**31 - 1, 0), (2**32 - 1, 0)])
def test_a_wav_is_read_whole_whatever_its_header_says(tmp_path, size, lost):
    before, _, after = encode("wav", "pcm_s16le", [tone([(3, 4)], 4)]).partition(b"data")
    path = saved(tmp_path, "a.wav", before + b"data" + struct.pack("<I", size) + after[4:])
    assert (first_track(path).seconds, seconds_lost(first_track(path))) == (4, lost)
    assert onsets(read_audio(path, start=2.5)) == pytest.approx([0.5], abs=0.001)


def test_a_long_tag_after_the_sound_is_not_sound(tmp_path):
    tag = b"id3 " + struct.pack("<I", 9000) + b"x" * 9000
    assert len(read_audio(saved(tmp_path, "a.wav", encode("wav", "pcm_s16le", [tone([], 1)]) + tag))) == RATE


def test_sound_that_starts_late_and_outlasts_the_picture(tmp_path):
    data = encode("mp4", "aac", [tone([(6, 7)], 7)], pictures=plain_pictures(range(50)), delay=3)
    path = saved(tmp_path, "a.mp4", data)
    assert first_track(path).seconds == pytest.approx(10, abs=0.07)
    assert onsets(read_audio(path)) == pytest.approx([9], abs=0.01)


@pytest.mark.parametrize("seed", [None, 1])
@pytest.mark.parametrize(
    ("container", "codec"), [("mp3", "mp3"), ("adts", "aac"), ("flac", "flac"), ("ipod", "aac"), ("mpegts", "mp2")]
)
def test_sound_after_damage_keeps_its_time(tmp_path, container, codec, seed):
    data = encode(container, codec, [tone([(9, 10)], 12, noise=0.02)])
    expected = onsets(read_audio(saved(tmp_path, "whole", data)))
    path = saved(tmp_path, "damaged", overwritten(data, 0.4, 0.5, seed))
    assert onsets(read_audio(path))[-1:] == pytest.approx(expected, abs=0.1)
    assert 1 < seconds_lost(first_track(path)) < 2.5


@pytest.mark.parametrize(("container", "codec"), [("flac", "flac"), ("mp3", "mp3"), ("matroska", "aac")])
def test_a_cut_file_is_read_up_to_the_cut(tmp_path, container, codec):
    data = encode(container, codec, [tone([], 10)])
    track = first_track(saved(tmp_path, "a", data[: len(data) * 6 // 10]))
    assert track.seconds == pytest.approx(6, abs=0.6)
    assert (track.gaps[-1].cause, track.gaps[-1].end) == ("cut", pytest.approx(10, abs=0.2))


@pytest.mark.parametrize(
    ("container", "codec", "rate", "channels", "delay"),
    [
        ("mp3", "mp3", 16000, 1, 0),
        ("mp3", "mp3", 48000, 2, 0),
        ("adts", "aac", 48000, 2, 0),
        ("ogg", "libopus", 16000, 1, 0),
        ("mpegts", "aac", 16000, 1, 0),
        ("mpegts", "aac", 48000, 2, 50_000),
    ],
)
def test_joined_parts_follow_each_other(tmp_path, container, codec, rate, channels, delay):
    first = encode(container, codec, [tone([(1, 2)], 8)])
    second = encode(container, codec, [[tone([(2, 3)], 8, rate=rate)] * channels], rate, delay=delay)
    path = saved(tmp_path, "a", first + second)
    assert onsets(read_audio(path)) == pytest.approx([1, 10], abs=0.25)
    assert first_track(path).seconds == pytest.approx(16, abs=0.3)
    assert {gap.cause for gap in first_track(path).gaps} <= {"fewer channels"}


@pytest.mark.parametrize(("container", "codec"), [("wav", "pcm_s16le"), ("flac", "flac")])
def test_parts_that_cannot_be_joined_are_refused(tmp_path, container, codec):
    with pytest.raises(InputError, match="several files copied end to end"):
        survey_sound(saved(tmp_path, "a", 2 * encode(container, codec, [tone([], 5)])))


def test_a_file_past_the_limit_is_refused(tmp_path):
    before, _, _ = encode("wav", "pcm_u8", [tone([], 1, rate=100)], rate=100).partition(b"data")
    with pytest.raises(InputError, match="limit of 12 hours"):
        survey_sound(saved(tmp_path, "a.wav", before + b"data" + bytes(4) + b"\x80" * (100 * 13 * 3600)))


@pytest.mark.parametrize(
    ("container", "codec", "rate"), [("au", "pcm_s16be", 8000), ("asf", "wmav2", 44100), ("3gp", "aac", 16000)]
)
def test_other_containers_are_known_by_their_content(tmp_path, container, codec, rate):
    path = saved(tmp_path, "a.txt", encode(container, codec, [tone([(1, 2)], 3, rate=rate)], rate))
    assert media_kind(path) == "audio"
    assert onsets(read_audio(path)) == pytest.approx([1], abs=0.06)


def test_what_is_not_media(tmp_path):
    assert media_kind(write(tmp_path, "a.mp3", "start,end,text\n" + "1,2,hello\n" * 500)) is None
    assert media_kind(write(tmp_path, "a.txt", "1\t2\tこんにちは\n" * 500, "utf-16")) is None
    with pytest.raises(InputError, match="Audacity project"):
        survey_sound(write(tmp_path, "a.aup3", "SQLite format 3"))
