"""Tells what a model says about its answer from the answer. Whatever is not surely framing stays a claim."""

import re
from collections.abc import Callable

from docjax.text.english import STOP_WORDS, word_set
from r2f_jax.prose.grammar import WORD, has_verb

Known = Callable[[str], bool]  # Whether the source or the question has this word.

_GIVEN = r"(?:the|these|this|your|those) (?:(?:given|provided|above|available|retrieved|structured|news) ){0,3}"
_MATERIAL = (
    r"(?:passages? \d(?:(?:,| and|, and| &) \d){0,9}|(?:the )?information (?:provided|given)(?: in the passages?)?"
    rf"|(?:{_GIVEN}|given |provided )(?:passages?|context|texts?|articles?|sources?|documents?|data|information)"
    r"(?: provided| given| above)?(?: in JSON format| in the (?:given )?passages?)?)"
)
_OPENING = re.compile(
    r"(?:(?:based on|according to|as (?:mentioned|stated|described) in|from|per) " + _MATERIAL + r",? "
    r"|" + _MATERIAL + r" (?:also )?(?:states?|says?|mentions?|notes?|indicates?|explains?|suggests?) that "
    r"|(?:overall|therefore|thus|however|additionally|also|furthermore|moreover|finally|lastly|meanwhile|so"
    r"|in (?:summary|conclusion|addition|short)|to (?:summari[sz]e|sum up)|note|summary|answer|tl;dr|step \d\d?)[,:] "
    r"|(?:but|and) |(?:please )?note that |it(?: is|'s) (?:important to note|worth noting) that )",
    re.IGNORECASE,
)
_CLOSING = re.compile(
    r",? (?:based on|according to|as (?:mentioned|stated|described) in) " + _MATERIAL + r"(?=[.!:]?$)", re.IGNORECASE
)
_CLAUSE_BREAK = re.compile(r"[:;,] | [-–—] |—| (?=but |because )")
_FIRM_BREAK = re.compile(
    r"[:;] | [-–—] |—|,? (?=(?:but|however|though|although|because|since|except)\b)|, (?=and |so )"
)
_PLEASANTRY = re.compile(
    r"sure(?: thing)?|certainly|of course|absolutely|ok(?:ay)?|alright|no problem|hello|hi|hey|enjoy|good luck|cheers"
    r"|(?:hello|hi|hey) there|good (?:morning|afternoon|evening)|(?:best|kind) regards|you(?: are|'re) welcome"
    r"|(?:that(?: is|'s) a |what a )?(?:great|good|excellent|interesting) question|have a (?:great|nice|good) day"
    r"|(?:i(?: am|'m) )?sorry|unfortunately|(?:my )?apologies|as an ai(?: language model| assistant)?|here you go",
    re.IGNORECASE,
)
_ASSENT = re.compile(r"sure|certainly|of course|absolutely", re.IGNORECASE)
_TO_THE_USER = re.compile(
    r"(?:please )?(?:let me know|feel free|do(?: not|n't) hesitate)"
    r"|(?:i )?hope (?:this|that|these|it)\b|thank(?:s| you)"
    r"|would you like|do you (?:want|need|have any)|is there anything|if you (?:have|need|want|would like)\b"
    r"|(?:i(?:'d| would|'m| am|'ll| will) (?:be )?)?(?:happy|glad) to|i apologi[sz]e|(?:how )?can i help"
    r"|(?:let me|let's|i(?: can|'ll| will)) (?:help|explain|summari[sz]e|break|provide|try|answer|look)",
    re.IGNORECASE,
)
_REFUSAL = re.compile(
    r"(?:i am |i'm |it is )?(?:unable|not able) to (?:answer|find|determine|provide|say|confirm|help|locate|verify)"
    r"|i (?:can ?not|can't|could not|couldn't|did not|didn't) (?:\w+ly )?(?:answer|find|determine|provide|say"
    r"|confirm|help|locate|verify|tell|see)"
    r"|i (?:do not|don't) (?:know|have (?:\w+ ){0,2}(?:information|access|details|context))"
    r"|i(?: am|'m) not (?:sure|certain)|there is (?:no|not enough) (?:specific )?(?:information|mention)\b"
    rf"|(?:{_MATERIAL} (?:do not|does not|don't|doesn't)|none of {_MATERIAL}) (?:\w+ly )?"
    r"(?:mention|say|provide|contain|specify|state|include|give|offer|address|answer)s?\b",
    re.IGNORECASE,
)
_PRESENTING = re.compile(r"(?:here(?:'s| is| are)|below (?:is|are)|the following (?:is|are)) ", re.IGNORECASE)
_POINTING = re.compile(
    r"(?:to|the) (.*?),? (?:follow (?:these|the following) steps|(?:is|are) as follows)", re.IGNORECASE
)
_HARMLESS = re.compile(
    r" (?:in|within|of|under) (?:about |under )?\d+ (?:words|sentences)(?: or (?:less|fewer))?"
    r"|\b(?:there is|is there) anything| (?:is|was) (?:helpful|useful)| (?:is|are)(?: as follows)?:$"
)
_ASSERTS = re.compile(r"\b(?:is|are|was|were|will|has|had|must|not|no|never)\b|n't\b", re.IGNORECASE)
_FURTHER_CLAUSE = re.compile(
    r"(?:, |\(| and )(?:(?:the|it|he|she|they|there|this)\b|(?:\w+ ){1,3}(?:is|are|was|were|has|have|will|\w+ed) )"
    r"|, (?:which|who) "
)
_NUMBERING = re.compile(r"^(?:(?:step|part|section|passage) \d+[.:)]?|\d+(?:\.\d+)+|\d+[.:)]) ?", re.IGNORECASE)
_CHAT_WORDS = STOP_WORDS | word_set(
    """
    me i'd i'm i'll let's it's here here's let know hope helps help helpful helped need needs anything else any other
    more further question questions ask asking feel free please thanks thank like want would happy glad assist
    assistance clarification clarify explain detail details detailed information additional reach out don't hesitate
    summary summarize summarise overview answer answers text article passage passages source sources document context
    provided provide given based data structured json format news objective brief short concise quick key main points
    point findings takeaways highlights steps step list some few following below above response breakdown break down
    try look just all up apologize apologise confusion useful conclusion introduction background note notes references
    tips instructions ingredients pros cons version one two three four five facts found summarized summarised
    guide step-by-step guidelines ways methods general basic simple possible potential differences
    """
)


def claimed(text: str, known: Known, *, answering: bool) -> str:
    """What is left of a sentence without its framing. Empty if it claims nothing."""
    text = _CLOSING.sub("", text.replace("’", "'"))
    if answering and _ASSENT.fullmatch(text.rstrip(".")):  # With a stop and no more, it says "yes".
        return text
    rest = text
    for _ in range(8):  # Framing comes in layers: "Sure, here is the answer: according to the text, ..."
        shorter = _without_first_frame(rest, known)
        if shorter == rest:
            break
        rest = shorter
    return rest if rest == text else rest[:1].upper() + rest[1:]


def is_label(text: str, known: Known) -> bool:
    """Whether a heading or a lead-in only names what follows."""
    content = _content(_NUMBERING.sub("", text))
    if not content:
        return not _ASSERTS.search(_HARMLESS.sub("", text))
    if has_verb(text) or any(word[0].isdigit() and not known(word) for word in content):
        return False
    may_be_a_sentence = any(word.endswith("s") for word in content[1:-1])  # "Council cuts taxes"
    return len(content) <= 2 or (len(content) <= 4 and all(map(known, content)) and not may_be_a_sentence)


def topic(lead_in: str) -> str:
    """What a lead-in such as "Here are some foods with gluten:" says that its items are."""
    found = _PRESENTING.search(lead_in)
    subject = _CLOSING.sub("", lead_in[found.end() :] if found else lead_in)
    return subject if _content(subject) else ""


def _without_first_frame(text: str, known: Known) -> str:
    if opening := _OPENING.match(text):
        return text[opening.end() :]
    for pattern in (_FIRM_BREAK, _CLAUSE_BREAK):
        first, *rest = pattern.split(text, maxsplit=1)
        if _is_framing(first.strip(" .!?:…"), known):
            return "".join(rest)
    return text


def _is_framing(clause: str, known: Known) -> bool:
    if _PLEASANTRY.fullmatch(" ".join(re.findall(r"[\w']+", clause))):
        return True
    if refusal := _REFUSAL.match(clause):
        return not _FURTHER_CLAUSE.search(clause, refusal.end())
    if opening := _TO_THE_USER.match(clause) or _PRESENTING.match(clause):
        return _only_names(_HARMLESS.sub("", clause[opening.end() :]), known)
    pointing = _POINTING.fullmatch(clause)
    return pointing is not None and _only_names(pointing[1], known)


def _only_names(rest: str, known: Known) -> bool:
    """Framing may name the subject at hand, so long as it says nothing about it."""
    content = _content(rest)
    says_something = _ASSERTS.search(rest) or has_verb(" ".join(["a", *content])) or _FURTHER_CLAUSE.search(rest)
    return not says_something and all(known(word) and not word[0].isdigit() for word in content)


def _content(text: str) -> list[str]:
    return [word for word in WORD.findall(text) if word.lower() not in _CHAT_WORDS]
