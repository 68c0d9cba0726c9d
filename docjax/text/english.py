"""The English word lists that splitting and retrieval use."""


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Abbreviations that are also everyday words ("no", "sat", "ill") are left out: they end sentences more often.
ABBREVIATIONS = word_set(
    """
    mr mrs ms mx dr prof rev fr hon st sr jr messrs mme gov sen rep pres gen col maj capt lt sgt cpl pvt adm
    cmdr supt det insp inc ltd co corp bros plc dept univ assn govt ave blvd rd mt ft hwy
    jan feb apr jun jul aug sep sept oct nov dec tue tues thu thur thurs fri
    approx etc vs v cf al viz ca incl excl ph.d b.sc m.sc
    calif fla ariz colo conn mich minn okla tenn wis ala ga va ky
    """
)
# Abbreviations only when a number follows.
NUMBERING = word_set("no nos fig figs eq sec art ch chap vol p pp para ref est mar tel rs")

# Capitalised, these begin a sentence rather than a name.
SENTENCE_STARTERS = word_set(
    """
    the a an he she it they we you this that these those there his her its their our my your but however
    yet in on at for after before when while if as although meanwhile then what why how
    """
)
# A line that ends with one of these goes on in the next.
CONTINUING = word_set(
    """
    the a an of to in on at for by with from into as and or but nor that which who whether if than when because
    is are was were be been has have had will would not his its their our about between said says
    """
)
# The commonest words of Dutch, French, German, Italian, Portuguese and Spanish that English lacks.
NOT_ENGLISH = word_set(
    """
    het een niet zijn voor wordt werd le les une des est sont dans pas pour avec du au aux été der das und ist nicht
    ein eine wurde sind im mit für von auf zu dem il di che è gli della sono nel não uma foi são os em com dos el
    los las es una por para fue está del que se de la en et
    """
)
# Too common to tell one sentence from another.
STOP_WORDS = SENTENCE_STARTERS | CONTINUING | word_set("i s t do does did him them also so can may being")
