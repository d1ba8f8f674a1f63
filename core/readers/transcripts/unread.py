"""Formats that are known and not read, each with what to export instead."""

import re
from dataclasses import dataclass

from convolens.core.errors import InputError
from convolens.core.readers.transcripts.transcript import TranscriptFile

AS_TABLE = "Make a table with the columns start, end, speaker and text"
AS_CAPTIONS = "Export it as .srt or .vtt, with the speakers' names"
THROUGH_ELAN = "Import it into ELAN, and save it as .eaf"
CONVERT = "Convert it to .srt, as with: ffmpeg -i FILE out.srt"
START_ONLY = r"\d{1,2}:\d\d(?::\d\d)?"


@dataclass(frozen=True)
class UnreadFormat:
    """Recognised by the `sign` in its head, or failing that by its suffix."""

    name: str
    remedy: str
    suffixes: tuple[str, ...] = ()
    sign: str | None = None

    def error(self, file: TranscriptFile) -> InputError:
        return file.error(f"this is {self.name}, which is not read as a transcript. {self.remedy}.")


# No reader may try these, though one might take them for its own.
UNMISTAKABLE = (
    UnreadFormat(
        "a PDF document", "Export the transcript as .srt or .vtt from the program that made it", (".pdf",), r"\A%PDF"
    ),
    UnreadFormat("a binary TextGrid", "In Praat, use 'Save as text file'", (), r"\AooBinaryFile"),
    UnreadFormat("a chronological TextGrid", "In Praat, use 'Save as text file'", (), r'\A"Praat chronological'),
    UnreadFormat("a Praat collection", "In Praat, save the TextGrid alone", (".collection",), r'^Object class = "Coll'),
    UnreadFormat("Transcriber's format", THROUGH_ELAN, (".trs",), r"^<Trans[ >]"),
    UnreadFormat(
        "EXMARaLDA's format", "Export it as an ELAN file or a TextGrid", (".exb", ".exs"), r"<basic-transcription"
    ),
    UnreadFormat(
        "FOLKER's format", "Export it as an ELAN file or a TextGrid", (".flk", ".fln"), r"<folker-transcription"
    ),
    UnreadFormat(
        "Anvil's format",
        f"Export the track from Anvil as text. {AS_TABLE}",
        (".anvil",),
        r"<annotation>\s*<head",
    ),
    UnreadFormat("TTML", "Convert it to .srt with a subtitle editor", (".ttml", ".dfxp", ".itt"), r"<tt(:tt)?\s+xml"),
    UnreadFormat("the NITE XML of the AMI and ICSI corpora", AS_TABLE, (), r"<nite:root"),
    UnreadFormat("TalkBank's XML", "Use the corpus's .cha files", (), r"<CHAT\s+xml"),
    UnreadFormat("SubStation Alpha (.ass, .ssa)", CONVERT, (".ass", ".ssa"), r"\A\s*\[Script Info\]"),
    UnreadFormat(
        "YouTube's .sbv",
        "Download it as .srt or .vtt",
        (".sbv",),
        r"\A\s*\d:\d\d:\d\d\.\d+,\d:\d\d:\d\d\.\d+ *\n(?!\d:)",
    ),
    UnreadFormat(
        "Google's speech JSON",
        "Ask Google's service for .srt or .vtt output",
        (),
        r'"(resultEnd(Time|Offset)|speakerTag|totalBilledTime)"\s*:|"end(Time|Offset)"\s*:\s*"[\d.]+s"\s*,\s*"word"',
    ),
    UnreadFormat(
        "Azure's speech JSON",
        f"{AS_TABLE}, from its 'recognizedPhrases'",
        (),
        r'"(combinedRecognizedPhrases|recognizedPhrases|RecognitionStatus)"\s*:',
    ),
    UnreadFormat("Rev's JSON", AS_CAPTIONS, (), r'\A\s*\{\s*"monologues"'),
    UnreadFormat("Speechmatics' JSON", "Ask the service for .srt output", (), r'"transcription_config"\s*:'),
    UnreadFormat("Rich Text", AS_TABLE, (".rtf",), r"\A\{\\rtf"),
)
# These are named only where no reader recognises the file.
LIKELY = (
    UnreadFormat("Otter's text, without end times", AS_CAPTIONS, (), rf"otter\.ai|^[^\n,;\t]{{1,60}}  {START_ONLY} *$"),
    UnreadFormat("Rev's text, without end times", AS_CAPTIONS, (), rf"^[^\n,;\t]{{1,60}} \({START_ONLY}\):"),
    UnreadFormat(
        "Zoom's saved captions or chat, without end times",
        "Download the recording's audio transcript (.vtt)",
        (),
        rf"^\[[^\]\n]{{1,60}}\] {START_ONLY} *$|^{START_ONLY}\s{{1,3}}From ",
    ),
    UnreadFormat(
        "NIST's CTM",
        f"{AS_TABLE}; a word's end is its start plus its duration",
        (".ctm",),
        r"\A(;;.*\n)*\S+ [\w] \d+\.\d+ \d+\.\d+ \S+",
    ),
    UnreadFormat(
        "a Word or text document",
        f"{AS_TABLE}; or if it comes from Teams, download it as .vtt",
        (".doc", ".odt", ".pages"),
    ),
    UnreadFormat("a subtitle format", CONVERT, (".sub", ".smi", ".sami", ".scc", ".lrc", ".stl")),
    UnreadFormat("a qualitative analysis project", AS_CAPTIONS, (".nvp", ".nvpx", ".mx22", ".mx24", ".mqda", ".qdpx")),
    UnreadFormat("one of ELAN's preference or template files", "Name the .eaf file instead", (".pfsx", ".etf")),
    UnreadFormat("an Audacity project", "In Audacity, export the labels", (".aup", ".aup3")),
    UnreadFormat(
        "a recording", "Put it in the 'audio' or 'video' column", (".wav", ".flac", ".mp3", ".m4a", ".mp4", ".mov")
    ),
)
UNTIMED_TEXT = UnreadFormat(
    "plain text without a start and an end for each utterance",
    f"{AS_CAPTIONS}; or leave the 'transcript' cell empty and set transcription.enabled = true",
)


def find_unread(file: TranscriptFile, formats: tuple[UnreadFormat, ...], by_suffix: bool) -> UnreadFormat | None:
    """The first of the formats whose sign the file has or, with `by_suffix`, whose suffix."""
    head = file.head[:8000]
    for unread in formats:
        has_sign = unread.sign and re.search(unread.sign, head, re.MULTILINE)
        if has_sign or (by_suffix and file.suffix in unread.suffixes):
            return unread
    return None
