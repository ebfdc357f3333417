"""Function words by language. They tell languages apart, and count for nothing in a query.

Keys are Snowball's names for the languages. The lists are short on purpose: a word that could be
the subject of a note doesn't belong here.
"""

LATIN = {
    "english": """
        a about above after again all also am an and any are as at be because been before being
        between both but by can could did do does doing during each for from had has have having
        he her here hers him his how i if in into is it its itself just many me more most much
        my no nor not of on once only or other our ours over own s same she should so some such
        t than that the their theirs them then there these they this those through to too under
        until very was we were what when where which while who whom whose why will with would
        you your yours
    """,
    "german": """
        aber als am an auch auf aus bei bin bis da das dass dem den der des die diese dieser du
        durch ein eine einem einen einer eines er es für gibt hat hatte haben ich ihr ihre im in
        ist kann können man mit nach nicht noch nur oder sein seine sich sie sind über um und
        unter viele vom von vor wann war waren warum was welche welchem welchen welcher welches
        wem wen wenn wer werden wie wir wird wo wurde wurden zu zum zur
    """,
    "french": """
        à au aux avec c ce ces cette combien comment d dans de des du elle en est et été il ils
        j je l la le les leur mais ne nous on ou où par pas peut pour pourquoi qu quand que quel
        quelle quels qui sa se ses son sont sur un une vous votre y
    """,
    "spanish": """
        a al como cómo con cuál cuándo cuántos de del dónde el ella en era es esta este fue ha
        hay la las lo los más no o para pero por puede que qué quién se si sin sobre son su sus
        tu un una y
    """,
    "portuguese": """
        a ao aos as com como da das de do dos e é ela ele em foi mais mas na nas não no nos o
        onde os ou para pelo pode por qual quando que quem se seu sua são também um uma você
    """,
    "italian": """
        a al alla anche che chi come con cosa da dal dei del della delle di dove e è gli ha i il
        in l la le lo ma nel nella non o per più può quale quando questo se si sono su un una
    """,
    "dutch": """
        aan als bij dan dat de deze die dit door een en er heeft het hoe ik in is je kan kun
        maar met naar niet of om ook op te uit van voor waar wanneer was wat welke wie wordt
        worden zijn
    """,
    "swedish": """
        att av de den det din du där eller en ett från för har hur i inte jag kan med men när
        och om på som till vad var varför vem vilken är
    """,
    "danish": """
        af at blev de den der det din du efter eller en er et for fra har hvad hvem hvis hvor
        hvordan hvornår i ikke jeg kan med nogle og om på som til ud være
    """,
    "norwegian": """
        at av ble de den det din du eller en er et etter for fra har hva hvem hvis hvor hvordan
        i ikke jeg kan med noen når og om på som til ut være å
    """,
    "finnish": """
        ei että ja joka jos kanssa kuin kuka kun milloin missä miten mikä mitä mutta myös ne
        niin oli on ovat se sen tai tämä voi voit
    """,
    "hungarian": """
        a az azt csak de egy és ez ha hogy hogyan hol is ki meg mi mikor mint nem van vagy volt
    """,
    "turkish": """
        ama bir bu da daha de gibi hangi her için ile kim mi mı nasıl ne nedir nerede olan
        olarak ve veya
    """,
    "romanian": """
        a acest al care ce cine cu cum când dacă de din este fost în la mai nu o pe pentru prin
        sau se sunt să și un unde
    """,
    "polish": """
        aby ale co czy dla do gdzie i jak jest jeśli kiedy kto które lub może na nie o od oraz
        po przez się są to w z za że
    """,
    "czech": """
        a ale co do i jak jako je jsou k kde kdo kdy které na nebo o od po pokud pro při s se si
        to v ve z za že
    """,
    "catalan": """
        a al als amb aquest aquesta com de del dels el els en és hi i l la les més no o per però
        pot qual quan que què qui si un una
    """,
    "indonesian": """
        ada adalah akan anda apa atau bagaimana dalam dan dapat dari dengan di ini itu jika
        kapan ke pada siapa tidak untuk yang
    """,
    "vietnamese": """
        các của gì là nào những và được
    """,
}

OTHER_SCRIPTS = {
    "russian": """
        а был была были было в во вы где для если же за и из или их к как какая какие какой
        когда кто ли мы на не но о он она они от по почему при с сколько то у что это я
    """,
    "arabic": """
        أن أو أي أين إلى إن التي الذي الذين بعد بين تلك تم ثم ذلك على عن عند في قد كان كانت كل
        كم كيف لا لم لماذا ما ماذا متى مع من هذا هذه هل هو هي و
        أنه أنها أيضا أية بأن بماذا به بها حيث عليه عليها عندما عنه عنها فيه فيها فيما كما له لها
        لمن لقد ماهو ماهي منه منها هم هما هناك هؤلاء وما ومن وهو وهي وفي وقد وكان يتم يكون
        تكون
    """,
    "hebrew": """
        או איזה איך איפה אל אם את גם האם הוא היא היה הם זה זו כדי כי כמה למה מה מי מתי על עם של
    """,
    "persian": """
        آن از است این با برای به تا چگونه چه در را شود کجا که کنید می ها های و یا یک
    """,
    "greek": """
        από για δεν είναι η θα και με να ο οι που πώς σε στην στο τα την της τι το του των
    """,
    "hindi": """
        और कब का कि की के कैसे को कौन क्या था ने पर में यह से है हैं
    """,
    "thai": """
        การ กับ ก็ ของ คือ ความ จะ จาก ที่ ที่ไหน ทำไม นี้ เป็น เมื่อใด และ
        ว่า หรือ อย่างไร อะไร ใคร ใด ใน ได้ ไหม
    """,
    "chinese": """
        为什么 了 什么 吗 呢 和 哪 哪个 哪些 哪里 在 多少 如何 怎么
        怎么办 怎样 应该 可以 我 是 的 谁
    """,
    "japanese": """
        ある あり いい か が から こと この され した して しま する すれ その たい できる でき で
        です と どう どこ どの な なぜ なん に の は ば へ ます も よい を 何 方法 教え ください
        くだ さい について
    """,
    "korean": """
        가 과 그 누가 는 를 무엇 무엇인가요 뭐 방법 방법은 수 어디 어디서
        어떤 어떻게 언제 에 에서 와
        왜 으로 은 을 의 이 있나요 있는 하나요 하는 합니까 해야
    """,
}

SMALL_TALK = """
    ahead continue done fine go good got great hello help hey hi hmm let look looks morning need
    nice now ok okay perfect please proceed right sorry sounds sure tell try want works yeah yep yes
    bitte gut ja mach weiter oui vale sí да хорошо نعم ครับ ค่ะ 好 好的 继续 请 ござい ざい はい 네
"""
THANKS = """
    cheers thank thanks thx ty danke merci gracias obrigado obrigada grazie bedankt tack
    спасибо شكرا ขอบคุณ 谢谢 ありがとう ありがとうご 감사합니다 고마워
"""
# Pronouns and the like, which stand for something that was said before.
POINTING_BACK = """
    again it its one same that there these this those too das davon damit dazu es ça cela eso esto
    isso dat это هذا ذلك มัน นั้น 它 这个 那个 それ これ 그것 그거
"""
PERSONAL_PRONOUNS = """
    he her him his she their them they er ihm ihn sie elle il lui él ella ela ele
    он она они его её เขา เธอ 他 她 彼 彼女
"""
