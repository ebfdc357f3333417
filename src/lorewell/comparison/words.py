"""The few words that the judge can't be trusted with. All are folded, as a claim's words are."""

from lorewell.index.folding import fold_text


def _words(text: str) -> frozenset[str]:
    return frozenset(fold_text(text).split())


NEGATIONS = {
    language: _words(words)
    for language, words in {
        "en": "not never no neither nor none nobody noone nothing nowhere without",
        "de": "nicht kein keine keinen keinem keiner keines nie niemals nichts niemand ohne",
        "es": "no nunca jamás ningún ninguna ninguno nadie nada sin tampoco",
        "fr": "pas jamais aucun aucune rien sans",
        "it": "non nessun nessuna nessuno senza",
        "pt": "não nunca nenhum nenhuma ninguém nada sem",
        "nl": "niet geen nooit niemand niets zonder",
    }.items()
}
OTHER_NEGATIONS = _words("""
    inte ingen inga aldrig ikke aldri ei eivät nem nincs değil yok nu nie nigdy bez není nejsou
    tidak bukan belum tanpa không chưa не нет ни никогда без нельзя ні немає δεν μην όχι χωρίς
    לא אין אינו אינה لا ولا لم ولم لن ولن ليس ليست وليس غير بدون نیست ندارد نمی नहीं मत 안 못
""")
# In these scripts a negation is part of a longer run of letters.
INNER_NEGATION = (
    "ไม่ได้|ไม่ใช่|ไม่|มิได้|ห้าม|ບໍ່|មិន|[没沒]有?|[无無]法|不(?![错錯同仅僅但过過断斷少久])|未(?![来來満])"
    "|[并並]非|禁止|ません|なかった|(?<![少危])ない|않[가-힣]*|없[가-힣]*|아[니닙닌][가-힣]*"
)

ARTICLES = _words("a an the")
INTERCHANGEABLE = _words("in on at of")
PRONOUNS = _words("i we you he she it they")
AUXILIARIES = _words("""
    am is are was were has have had do does did can could will would shall should may might must
""")
# A subject ends at one of these, unless a clause has begun before it.
FIRST_VERBS = AUXILIARIES | _words("""
    ist sind hat haben es son está tiene est sont è é são tem heeft zijn 是 为 為 有 は が คือ เป็น มี
""")
DATING = _words("now today new since instead anymore longer was were will has have")
CLAUSE_WORDS = _words("and or but if when while where that which who because")
# Verbs with room for several objects. The judge takes liking tea to rule out liking coffee.
OPEN_VERBS = _words("""
    accept add allow attend buy call can contain cover depend dislike eat enjoy export expose fix
    handle hate has have import include know learn like love maintain meet mention need offer own
    play provide read review speak study support teach visit want watch write allergic interested
""")
# The judge takes what holds in one of these to hold in the others.
SCOPES = {
    word: group
    for group in ("production prod", "staging", "development dev", "qa", "sandbox")
    for word in group.split()
}
# A claim with one of these is stronger or weaker than the same claim without.
QUALIFIERS = _words("""
    only always usually sometimes rarely may might could probably should if unless except almost
    least most all or
""")
