"""Telling the words of an utterance from the transcriber's tags and remarks."""

import re
import unicodedata

TOKEN = re.compile(r"[\u3400-\u9fff]|[^\s\u3400-\u9fff]+")  # A kanji, or whatever lies between spaces.
LETTER_OR_DIGIT = re.compile(r"[^\W_]")
# Whole words, of which remarks about sounds, actions and the recording are made.
REMARK_WORD = re.compile(
    r"(laugh|chuckl|giggl|cough|sigh|sniff|sneez|breath|inhal|exhal|gasp|groan|yawn|whisper|mumbl|clap|cheer|smack"
    r"|click|beep|rustl|knock|slam|nod|smil|shrug|gestur|swallow|snort|whistl|throat|nois|silen|paus|music|applau"
    r"|inaudib|unintellig|unclear|indistinct|crosstalk|overlap|redact|anonymi|vocal|lach|gelächter|hust|räusper|seufz"
    r"|musi[kq]|músic|schweig|unverständ|bruit|ruido)\w*"
    r"|clears?|clearing|cries|crying|sobs?|sobbing|sings|singing|hums|humming|rings|ringing|speaking|foreign|language"
    r"|background|blank|audio|sounds?|static|door|phone|name|place|city|recording|disfmarker|gap|sil|unk|spn|rires?"
    r"|risas?|[笑泣咳]\w*|\w*[音声]|拍手|沈黙|不明|聞き取\w*",
    re.IGNORECASE,
)
# Words that people say and remarks do not use.
SPOKEN_WORD = re.compile(
    r"i|you|we|me|my|your|oh+|ah+|ye[sp]|yeah|nope|mm+|mm?hm+|hm+|uh+|um+|huh|ok|okay|wow|really|sure|exactly|thanks"
    r"|ja|nein|genau|ich|oui|ouais|sí|うん+|はい|ええ|そう\w*|へえ|なるほど",
    re.IGNORECASE,
)
# In order: `{written|reading|spoken}`; `(F えー)`, which marks what was said; any other bracket, which is a remark.
TAGS = (
    (re.compile(r"\{[^{}|]*\|[^{}|]*\|([^{}|]*)\}"), r"\1"),
    (re.compile(r"\((?:[A-Z]\d?|[?笑泣咳])[ _]([^();]*)(?:;[^()]*)?\)"), r"\1"),
    (re.compile(r"\((?![A-Z]\d?[ _]|[?笑泣咳][ _])[^()]*\)|<[^<>]*>|\{[^{}|]*\}|\[[^\[\]]*\]|【[^【】]*】"), ""),
)
OPENING = re.compile(r"[(<{\[【]")
MARKUP = re.compile(r"[(<{\[【♪♫♬*_/#]")  # Every tag and remark has one of these.
MUSIC = re.compile(r"[♪♫♬]+[^♪♫♬]*[♪♫♬]+|^\s*[♪♫♬].*")
STARRED = re.compile(r"(?<![\w*])\*{1,2}([^*]+)\*{1,2}(?![\w*])")
FENCED = re.compile(r"(?<!\S)([_/#])([^\W_]+(?: [^\W_]+){0,3})\1(?![\w/])")  # `_laughs_`, `/laughs/`
LAUGHTER = re.compile(r"laugh|chuckl|giggl|笑|\(L\)|lach|rire|risa", re.IGNORECASE)
# Something was said that the transcriber did not get: `(?)`, Jefferson's `( )`, `[inaudible]`, `xxx`.
UNCLEAR = re.compile(
    r"\([\s?]*\)|\bxxx+\b|[(<\[{*]\s?(unin|inaudible|unclear|indistinct|crosstalk|speaking|unverst|x{2,}|聞き取|不明)",
    re.IGNORECASE,
)


def split_words(text: str) -> list[str]:
    """What lies between spaces and is more than punctuation. Each kanji counts as a word."""
    return [token for token in TOKEN.findall(text) if LETTER_OR_DIGIT.search(token)]


def bare_words(text: str) -> list[str]:
    """The runs of letters."""
    return re.findall(r"[^\W\d_]+", text)


def sounds_spoken(text: str) -> bool:
    """Whether it has a word that people say and remarks do not use, such as `yeah`."""
    return any(map(SPOKEN_WORD.fullmatch, bare_words(text)))


def sounds_like_remark(text: str) -> bool:
    """Whether it has a word of remarks, such as `laughs`, and does not sound spoken."""
    return any(map(REMARK_WORD.fullmatch, bare_words(text))) and not sounds_spoken(text)


def _without_stars(match: re.Match[str]) -> str:
    """`*laughs*` is a remark, and `I *really* do` is emphasis."""
    stands_alone = match.end() - match.start() == len(match.string)
    is_remark = sounds_like_remark(match[1]) or (stands_alone and not sounds_spoken(match[1]))
    return "" if is_remark else match[1]


def spoken(text: str) -> str:
    """The text without tags. It is empty if no word is left."""
    text = unicodedata.normalize("NFKC", text)
    if MARKUP.search(text):
        text = _without_markup(text)
    return " ".join(text.split()) if LETTER_OR_DIGIT.search(text) else ""


def _without_markup(text: str) -> str:
    for _ in range(4):  # Tags nest.
        if not OPENING.search(text):
            break
        for pattern, kept in TAGS:
            text = pattern.sub(kept, text)
    text = FENCED.sub(lambda match: "" if sounds_like_remark(match[2]) else match[0], text)
    return STARRED.sub(_without_stars, MUSIC.sub(" ", text).strip())


def is_speech(text: str, with_laughter: bool = False) -> bool:
    """An utterance is speech unless it holds only remarks, such as a noise or laughter."""
    if not text or spoken(text) or UNCLEAR.search(unicodedata.normalize("NFKC", text)):
        return True
    return with_laughter and bool(LAUGHTER.search(text))
