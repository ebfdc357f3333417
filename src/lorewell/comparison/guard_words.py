"""The words that the guards know. All are folded, as the words of a claim are."""

from decimal import Decimal

from lorewell.index.folding import fold_text


def _words(text: str) -> frozenset[str]:
    return frozenset(fold_text(text).split())


def _groups(text: str) -> list[list[str]]:
    return [fold_text(group).split() for group in text.split(",")]


def _counted(text: str, first: int) -> dict[str, int]:
    return {word: at for at, group in enumerate(_groups(text), first) for word in group}


def _valued(text: str) -> dict[str, Decimal]:
    return {word: Decimal(value) for value, *words in _groups(text) for word in words}


# Each negation with what stands in its place in the opposite claim.
NEGATIONS = {"not": "", "never": "", "no": "a", "neither": "", "nor": "or", "none": "some"}
NEGATIONS |= {"nobody": "somebody", "noone": "somebody", "nothing": "something"}
NEGATIONS |= {"nowhere": "somewhere", "without": "with", "unlikely": "likely"}
FOREIGN_NEGATIONS = _words("""
    nicht kein keine keinen keinem keiner keines nie niemals nichts niemand ohne no nunca jamás
    ningún ninguna ninguno nadie nada sin tampoco ne pas jamais aucun aucune rien sans non nessun
    nessuna nessuno senza não nenhum nenhuma ninguém sem niet geen nooit zonder inte ingen inga
    aldrig ikke aldri ei eivät nem nincs değil yok nu nigdy bez není nejsou tidak bukan belum tanpa
    không chưa не нет ни никогда без нельзя ні немає δεν μην όχι χωρίς לא אין אינו אינה
    لا ولا لم ولم لن ولن ليس ليست وليس غير بدون نیست ندارد نمی नहीं मत 안 못
""")
NOT_NEGATIONS = {"portuguese": _words("no"), "italian": _words("ne"), "german": _words("ei")}
NOT_NEGATIONS |= {"dutch": _words("nu pas"), "swedish": _words("nu sin")}
NOT_NEGATIONS |= dict.fromkeys(("danish", "norwegian"), _words("nu sin"))
# In these scripts a negation is part of a longer run of letters.
INNER_NEGATION = (
    "ไม่ได้|ไม่ใช่|ไม่|มิได้|ห้าม|ບໍ່|មិន|[没沒]有?|[无無]法|不(?![错錯同仅僅但过過断斷少久])|未(?![来來満])"
    "|[并並]非|禁止|ません|なかった|(?<![少危])ない|않[가-힣]*|없[가-힣]*|아[니닙닌][가-힣]*"
)

DETERMINERS = _words("a an the this that these those its their his her our my your each every")
AUXILIARIES = _words("""
    am is are was were has have had do does did can could will would shall should may might must
""")
LINKS = _words("at as by for from in into of on onto per than through to via with within")
# Before a value, each group gives it another sense: to rise by 5% is not to rise to 5%.
SENSES = _counted("in on at of within, by, to until, from since, for", 0)
INDEFINITE = _words("a an one some no there")
CLAUSE_WORDS = _words("and or but while whereas although though")
FILLERS = _words("""
    a an the this that these those its their his her be been being it there which who whom s also
    some any each every currently now still yet anymore longer just really very please
""")
FOREIGN_FILLERS = _words("""
    了 的 是 有 会 會 都 也 很 已 再 个 個 ใช่ แล้ว ครับ ค่ะ 있다 있습니다 있어요 n
""")
# Pronouns name whom a claim is about, so they are no filler.
PRONOUNS = _words("i we you he she they someone somebody something people everyone everybody")

# Verbs with room for several objects: liking tea says nothing against liking coffee.
OPEN_VERBS = _words("""
    accept add allow attend buy call can contain cover depend dislike eat enjoy export expose fix
    handle hate has have import include know learn like love maintain meet mention need offer own
    play provide read review speak study support teach visit want watch write allergic interested
    good
""")
# What happens again and again, so that another date is another event.
RECURRING_VERBS = _words("""
    attend buy crash decline decrease drop fail fall grow improve increase meet rise rose travel
    visit win
""")
ONCE_VERBS = _words("""
    born founded died due deadline expire launch release start begin end marry graduate join
    established scheduled
""")
VERBS = OPEN_VERBS | RECURRING_VERBS | _words("""
    become begin belong build cause cost create delete deploy drink drive end expire get give go
    happen hold join keep last lead listen live log make manage move open prefer reject report
    require retry return run send serve sit start stay store take talk use wait weigh work
""")  # fmt: skip
FOREIGN_VERBS = _words("""
    ist sind hat haben läuft nutzt verwendet beträgt es son está tiene usa est sont utilise è
    是 为 為 有 在 用 は が คือ เป็น มี ใช้ อยู่
""")

# A number after one of these says which, not how many.
LABELS = _words("""
    server node host machine cluster shard worker replica room floor building team phase step stage
    sprint chapter section page table level tier plan line port version build release customer user
    servidor serveur nodo sala salle raum zimmer etage сервер комната الخادم خادم الغرفة 서버
    服务器 伺服器 节点 房间 第 サーバー サーバ ノード เซิร์ฟเวอร์ เครื่อง ห้อง ชั้น
""")
RECORDS = _words("issue ticket bug pr order invoice incident case #")
# Words that set what a claim is about. One group's words mean the same.
SCOPES = [
    _counted(groups, 0)
    for groups in (
        "production prod produktion producción 生产 生產 本番 โปรดักชัน الإنتاج,"
        "staging 预发布 ステージング, development dev entwicklung desarrollo 开发 開発,"
        "qa 测试环境, sandbox",
        "frontend, backend",
        "weekday weekdays, weekend weekends",
        "summer, winter, autumn",
        "minimum min least, maximum max most",
        "inbound incoming, outbound outgoing",
    )
]
ALIASES = {
    alias: words[0]
    for words in _groups("""
        postgresql postgres, kubernetes k8s, javascript js, typescript ts, database db,
        production prod, development dev, repository repo, configuration config, maximum max,
        minimum min, application app, someone somebody, everyone everybody
    """)
    for alias in words[1:]
}

# If one of a pair is false the other is true, so "not enabled" may be merged with "disabled".
COMPLEMENTS = _groups("""
    enable disable, allow forbid, allowed forbidden, allowed prohibited, allowed banned,
    permitted forbidden, permitted prohibited, required optional, mandatory optional, true false,
    on off, public private, online offline, present absent, alive dead, open closed, pass fail,
    succeed fail, accept reject, allow deny, grant deny, include exclude,
    stateful stateless, sync async, synchronous asynchronous,
    aktiviert deaktiviert, activado desactivado, activé désactivé
""")
OPPOSITES = COMPLEMENTS + _groups("""
    increase decrease, rise fall, rose fell, grow shrink, grew shrank, grow fall, up down,
    before after, above below, more less, more fewer, higher lower, high low, faster slower,
    fast slow, larger smaller, large small, big small, better worse, good bad, like dislike,
    like hate, love hate, win lose, inside outside, indoors outdoors, empty full, hot cold,
    early late, cheap expensive, easy hard, easy difficult, safe dangerous, ascending descending,
    near far, hit miss, add remove, start stop, push pull, raise lower, show hide, reveal conceal,
    buy sell, sit stand, awake asleep, wet dry, clean dirty, heavy light, dark light, long short,
    strong weak, rich poor, young old, happy sad, right wrong, loud quiet, married single
""")
# A claim with one of these is stronger or weaker than the same claim without.
QUALIFIERS = _counted(
    """only solely exclusively, always, usually typically normally generally mostly often,
    sometimes occasionally, rarely seldom, may might could maybe perhaps possibly probably likely,
    should ought, if unless, except, almost nearly, formerly previously, least minimum, most maximum
    """,
    0,
)
DOUBTS = (
    "may|might|could|maybe|perhaps|possibly|probably|likely|presumably|apparently|vielleicht"
    "|wahrscheinlich|vermutlich|quizás?|probablemente|peut-être|probablement|возможно|вероятно|ربما"
)
INNER_DOUBTS = "可能(?![性で])|也许|大概|อาจจะ|อาจ(?!าร)|น่าจะ|たぶん|おそらく"
OPENERS = (
    r"(?:i|we) (?:think|suspect|believe|expect|guess|predict)(?: that)?|hypothesis:"
    r"|it (?:seems|appears|is (?:likely|possible|probable))(?: that)?"
)

NUMBERS = _valued("""
    0 zero, 1 one, 2 two twice, 3 three, 4 four, 5 five, 6 six, 7 seven, 8 eight, 9 nine, 10 ten,
    11 eleven, 12 twelve, 13 thirteen, 14 fourteen, 15 fifteen, 16 sixteen, 17 seventeen,
    18 eighteen, 19 nineteen, 20 twenty, 30 thirty, 40 forty, 50 fifty, 60 sixty, 70 seventy,
    80 eighty, 90 ninety, 100 hundred, 1e3 thousand, 1e6 million, 1e9 billion, 1e12 trillion
""")
FOREIGN_NUMBERS = _valued("""
    0 零 〇 ศูนย์, 1 eins uno один 一 หนึ่ง เอ็ด, 2 zwei dos deux два две 二 两 兩 สอง ยี่,
    3 drei tres trois три ثلاث ثلاثة 三 สาม, 4 vier cuatro quatre четыре أربع أربعة 四 สี่,
    5 fünf cinco cinq пять خمس خمسة 五 ห้า, 6 sechs seis six шесть ستة 六 หก,
    7 sieben siete sept семь سبعة 七 เจ็ด, 8 acht ocho huit восемь ثمانية 八 แปด,
    9 neun nueve девять تسعة 九 เก้า, 10 zehn diez dix десять عشر عشرة 十 สิบ, 11 elf once onze,
    12 zwölf doce douze, 15 fünfzehn quince quinze, 20 zwanzig veinte vingt,
    30 dreißig treinta trente, 40 vierzig cuarenta quarante, 50 fünfzig cincuenta cinquante,
    60 sechzig sesenta soixante, 100 hundert cien 百 ร้อย, 1e3 tausend mil mille 千 พัน,
    1e4 万 萬 หมื่น, 1e5 แสน, 1e6 million millionen millones millions ล้าน, 1e8 亿 億
""")
ORDINALS = _counted("first, second, third, fourth, fifth, sixth, seventh, eighth, ninth, tenth", 1)
_UNITS = {
    "time": """1e-9 ns nanosecond, 1e-6 μs microsecond, 0.001 ms millisecond 毫秒,
        1 s sec second sekunde sekunden segundo seconde секунд секунды ثانية ثوان 秒 秒钟 วินาที 초,
        60 min minute minuten minuto минут минуты دقيقة دقائق 分钟 分鐘 分 นาที 분,
        3600 h hr hour stunde stunden hora heure час часа часов ساعة ساعات,
        3600 小时 小時 時間 ชั่วโมง 시간,
        86400 d day tag tage tagen día jour день дня дней يوم أيام 天 日間 วัน,
        604800 week woche wochen semana semaine 週間 สัปดาห์,
        2629800 month monat monate monaten mes meses mois 个月 เดือน,
        31557600 yr year jahr jahre jahren año лет года سنوات ปี""",
    "size": """1 byte, 1e3 kb kilobyte, 1e6 mb megabyte, 1e9 gb gigabyte, 1e12 tb terabyte,
        1024 kib, 1048576 mib, 1073741824 gib, 1099511627776 tib""",
    "length": """0.001 mm millimetre millimeter, 0.01 cm centimetre centimeter, 1 m metre meter,
        1e3 km kilometre kilometer, 0.0254 inch inches, 0.3048 ft foot feet, 1609.344 mile""",
    "mass": "0.001 mg milligram, 1 g gram, 1e3 kg kilo kilogram, 453.59237 lb",
    "volume": "0.001 ml millilitre milliliter, 1 l litre liter",
    "share": "1 % percent prozent",
}
UNITS = {
    word: (dimension, factor)
    for dimension, units in _UNITS.items()
    for word, factor in _valued(units).items()
}
CURRENCIES = {
    word: words[0]
    for words in _groups("usd $ dollar, eur € euro, gbp £, jpy ¥ yen 円, thb ฿ baht บาท, cny 元")
    for word in words
}
PERIODS = _valued("""
    3600 hourly, 86400 daily nightly, 604800 weekly, 2629800 monthly, 7889400 quarterly,
    31557600 yearly annually
""")
MONTHS = _counted(
    """january jan januar enero janvier, february feb februar febrero février,
    march mar märz marzo mars, april apr abril avril, may mai mayo, june jun juni junio juin,
    july jul juli julio juillet, august aug agosto août, september sep sept septiembre septembre,
    october oct oktober octubre octobre, november nov noviembre novembre,
    december dec dezember diciembre décembre""",
    1,
)
WEEKDAYS = _counted(
    """monday montag lunes lundi, tuesday dienstag martes mardi,
    wednesday mittwoch miércoles mercredi, thursday donnerstag jueves jeudi,
    friday freitag viernes vendredi, saturday samstag sábado samedi,
    sunday sonntag domingo dimanche""",
    1,
)
BEFORE_YEARS = _words("in since until during before after year fy en im jahr seit в عام سنة ปี")
