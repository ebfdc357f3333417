"""Comparing two claims, with the real models and without any. The pairs are model-labelled."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lorewell.comparison.comparer import Comparer
from lorewell.comparison.contrast import Contrast
from lorewell.comparison.languages import language_of
from lorewell.comparison.obstacles import obstacle
from lorewell.models.shelf import Shelf
from lorewell.store.homes import Homes


def pairs(table):
    return [tuple(line.strip().split(" | ")) for line in table.strip().splitlines()]


SAME = pairs("""
    The session timeout is 15 minutes | The session timeout is fifteen minutes
    Tokens expire after one hour | Tokens expire after 60 minutes
    Tokens last 1 year | Tokens last 365 days
    The lease is 12 months | The lease is one year
    The trial lasts half an hour | The trial lasts 30 minutes
    Alice lives in Berlin | Alice resides in Berlin.
    The gateway calls the billing service | The billing service is called by the gateway
    Backups run every night | Backups are run nightly
    The release is on March 3, 2024 | The release is on 2024-03-03
    The standup starts at 3pm | The standup begins at 15:00
    Alice and Bob maintain the parser | Bob and Alice maintain the parser
    Paris is the capital of France | The capital of France is Paris
    The API does not support XML | The API doesn't support XML
    XML is not supported by the API | The API does not support XML
    Caching is not enabled | Caching is disabled
    The upload limit is 1,000 MB | The upload limit is 1 GB
    In production, logs are kept for 30 days | Logs are kept for 30 days in production
    The user prefers dark mode | The user prefers the dark theme
    We deploy on Fridays | We do deployments on Fridays
    Passwords are hashed with bcrypt | Passwords get hashed using bcrypt
    The server has 16 GB of RAM | The server has 16GB of RAM
    Bob is allergic to peanuts | Bob has a peanut allergy
    The build takes about ten minutes | The build takes roughly 10 minutes
    The plan costs $5 million | The plan costs 5,000,000 dollars
    The office is closed on Sundays | On Sundays the office is closed
    Tests run in parallel | The tests are executed in parallel
    Dan likes green tea | Dan enjoys green tea
    The database is backed up daily | The database is backed up every day
    Never commit secrets to the repository | Do not commit secrets to the repo
""")
PLAINLY_OPPOSED = pairs("""
    The session timeout is 15 minutes | The session timeout is 30 minutes
    The session timeout is 15 minutes | The session timeout is 15 seconds
    The timeout is fifteen minutes | The timeout is 30 minutes
    The project requires Python 3.10 | The project requires Python 3.1
    The service runs version 1.2.3 | The service runs version 1.2.4
    The API listens on port 8080 | The API listens on port 9090
    The API returns 404 when the user is missing | The API returns 410 when the user is missing
    The company was founded in 2019 | The company was founded in 2020
    The deadline is March 3 | The deadline is 4 March
    The meeting is on Monday at 3pm | The meeting is on Tuesday at 3pm
    The API supports XML | The API does not support XML
    Caching is enabled | Caching is disabled
    Logging is on | Logging is off
    The endpoint is documented | The endpoint is undocumented
    Alice eats meat | Alice never eats meat
    Alice works at Siemens | Alice no longer works at Siemens
    The API uses PostgreSQL, not MySQL | The API uses MySQL
    The lease is 35 months | The lease is 36 months
    The lease is 72 months | The lease is 73 months
    The plan costs $5 | The plan costs €5
    The server has 4 cores | The server has eight cores
    Three replicas run in production | Five replicas run in production
    The freezer is kept at -18 degrees | The freezer is kept at 18 degrees
    Revenue in 2023 was $5M | Revenue in 2023 was $6M
    Server 1 has 16 GB of RAM | Server 1 has 32 GB of RAM
    Alice is 34 years old | Alice is 35 years old
    Alice was born on 3 May 1990 | Alice was born on 3 May 1991
    Max retries: 3 | Max retries: 5
    Use tabs for indentation | Do not use tabs for indentation
    The rate limit is 2000 | The rate limit is 3000
    Der Timeout beträgt 15 Minuten | Der Timeout beträgt 30 Minuten
    Der Timeout beträgt 15 Minuten | Der Timeout beträgt 15 Sekunden
    Der Server unterstützt IPv6 | Der Server unterstützt kein IPv6
    Anna trinkt Kaffee | Anna trinkt keinen Kaffee
    El servidor responde | El servidor no responde
    La sesión dura quince minutos | La sesión dura treinta minutos
    Le serveur accepte les fichiers | Le serveur n'accepte pas les fichiers
    O servidor está no Brasil | O servidor não está no Brasil
    Сервер поддерживает шифрование | Сервер не поддерживает шифрование
    الخادم يدعم التشفير | الخادم لا يدعم التشفير
    مدة الجلسة ١٥ دقيقة | مدة الجلسة ٣٠ دقيقة
    เซสชันหมดอายุใน 15 นาที | เซสชันหมดอายุใน 30 นาที
    เซสชันหมดอายุในสิบห้านาที | เซสชันหมดอายุในสามสิบนาที
    ระบบรองรับภาษาไทย | ระบบไม่รองรับภาษาไทย
    会话超时时间是15分钟 | 会话超时时间是30分钟
    会话超时时间是十五分钟 | 会话超时时间是三十分钟
    系统支持中文 | 系统不支持中文
    服务器有备份 | 服务器没有备份
    このAPIはXMLをサポートしています | このAPIはXMLをサポートしていません
    タイムアウトは15分です | タイムアウトは30分です
    서버는 암호화를 지원한다 | 서버는 암호화를 지원하지 않는다
    सर्वर चालू है | सर्वर चालू नहीं है
    Máy chủ hỗ trợ mã hóa | Máy chủ không hỗ trợ mã hóa
""")
OPPOSED = pairs("""
    Backups run daily | Backups run weekly
    The limit is 100 requests per minute | The limit is 100 requests per second
    The API uses PostgreSQL | The API uses MySQL
    Alice lives in Berlin | Alice lives in Paris
    Bob's car is red | Bob's car is blue
    Deploys need approval | Deploys don't require approval
    The user prefers dark mode | The user prefers light mode
""")
SUSPECT = pairs("""
    Sessions expire after 15 minutes | Sessions time out after half a day
    Sessions expire after 15 minutes | A session times out after 30 minutes
    The API uses PostgreSQL | The API uses Postgres
    Petra Smit was appointed CFO of Acme | Jan Vos is the CFO of Acme
    Petra Smit has taken over as Acme's finance chief | Jan Vos is the CFO of Acme
    Pavel Lomond leads the Radiology team | Soren Gorsey leads the Radiology team
    The project uses npm | The project uses pnpm
    Service A calls service B | Service B calls service A
    A calls B | B calls A
    The gateway calls the billing service | The billing service calls the gateway
    The gateway calls the billing service | The gateway is called by the billing service
    Alice is Bob's manager | Bob is Alice's manager
    Data flows from Kafka to Redis | Data flows from Redis to Kafka
    Alice reports to Bob | Bob reports to Alice
    网关调用计费服务 | 计费服务调用网关
    Sessions are stored in Redis | Sessions are stored in Memcached
    The team lead is Alice | The team lead is Bob
    The job runs before the backup | The job runs after the backup
    Alice is a vegetarian | Alice is a vegan
    The app is hosted on AWS | The app is hosted on Azure
    Sessions expire after 15 minutes | The session timeout is 30 minutes
    Alice is married | Alice is single
    The migration succeeded | The migration failed
    The team uses tabs for indentation | The team uses spaces for indentation
    Alice works at Google | Alice works at Microsoft
    The user prefers tea | The user prefers coffee
    Die API verwendet PostgreSQL | Die API verwendet MySQL
""")
UNRELATED = pairs("""
    The worker produces events | The worker consumes events
    The tool imports notes | The tool exports notes
    The job creates snapshots | The job deletes snapshots
    The service is deployed by Jenkins | The service is monitored by Datadog
    The report is generated on Mondays | The report is emailed on Mondays
    The job runs on a schedule | The job runs in a container
    The API is fast | The API is stable
    The team works on billing | The team works on search
    The billing service is public | The auth service is public
    The service reads from Kafka | The service writes to Kafka
    Alice is writing the parser | Alice is testing the parser
    Alice is learning Rust | Alice is learning Spanish
    Bob designed the schema | Bob migrated the schema
    The script starts the server | The script stops the workers
    The hook adds a header | The hook removes a cookie
    The job runs on Monday | The job takes 5 minutes
    The CLI is fast | The CLI is small
    The office is in Berlin | The office is on the third floor
    The cache is cleared on deploy | The cache is cleared on logout
    The API returns JSON | The API returns errors
    Logs are written to disk | Logs are rotated weekly
    The worker logs errors | The worker does not log passwords
    Alice drinks tea | Alice does not drink coffee
    We use Jira for tickets | We use Slack for chat
    Alice is a runner | Alice is a teacher
    The admin page is not cached | The page is cached for guests
    Deploys need approval | Hotfix deploys do not need approval
    Server 1 runs Ubuntu | Server 2 runs Ubuntu
    Server 1 has 16 GB of RAM | Server 2 has 32 GB of RAM
    Server 1 is down | Server 2 is not down
    Widget 17 weighs 3 kg | Widget 18 weighs 4 kg
    Fact number 17 is about caching | Fact number 18 is about caching
    db-1 is in Frankfurt | db-2 is in Dublin
    Alice lives in Berlin | Bob lives in Paris
    Alice lives in Berlin | Bob lives in Berlin
    Alice is 34 years old | Bob is 35 years old
    Alice eats meat | Bob does not eat meat
    Jon likes tea | John likes tea
    Alice's laptop has 16 GB | Bob's laptop has 32 GB
    The staging database has 2 replicas | The production database has 5 replicas
    The timeout is 15 seconds in staging | The timeout is 30 seconds in production
    Debug logging is enabled in staging | Debug logging is not enabled in production
    Revenue in 2023 was $5M | Revenue in 2024 was $6M
    Revenue was $5M in 2023 | Revenue was $6M in 2024
    The 2023 budget is $5M | The 2024 budget is $6M
    Revenue grew in 2023 | Revenue grew in 2024
    Q1 revenue was $2M | Q2 revenue was $3M
    The billing service uses PostgreSQL | The search service uses Elasticsearch
    The billing service is public | The auth service is not public
    The read timeout is 5 seconds | The write timeout is 10 seconds
    The read timeout is 5 seconds | The write timeout is 5 seconds
    Access tokens expire after 15 minutes | Refresh tokens expire after 30 days
    The minimum password length is 8 | The maximum password length is 64
    Alice likes tea | Alice likes coffee
    The API supports JSON | The API supports XML
    Alice speaks German | Alice speaks French
    The library supports Python 3.11 | The library supports Python 3.12
    Python 3.8 is not supported | Python 3.12 is supported
    Alice fixed issue 12 | Alice fixed issue 13
    The API uses PostgreSQL | The API is documented with OpenAPI
    The API uses PostgreSQL | PostgreSQL is backed up nightly
    The API uses PostgreSQL | The API does not use MySQL
    The API uses PostgreSQL, not MySQL | The API uses PostgreSQL
    The server has 4 cores | The server has 16 GB of RAM
    The server has 4 cores | The server has 2 disks
    Alice has 2 cats | Alice has 3 dogs
    Alice wrote the parser | Alice reviewed the parser
    Alice is a doctor | Alice is tall
    Alice lives in Berlin | Alice was born in Paris
    The daily backup is kept for 7 days | The weekly backup is kept for 90 days
    The free plan allows 3 users | The pro plan allows 50 users
    The timeout is 15 seconds for uploads | The timeout is 30 seconds for downloads
    The build takes 5 minutes on Linux | The build takes 9 minutes on Windows
    The API retries on timeouts | The API does not retry on validation errors
    Tomatoes need full sun | Ferns need shade
    The cache is cleared on deploy | The cache holds rendered pages
    The API does not support XML | The API does not support SOAP
    Admins can delete projects | Guests cannot delete projects
    Use pytest for tests | Use ruff for linting
    The frontend is written in TypeScript | The backend is written in Go
    My sister lives in Rome | My brother lives in Oslo
    The gateway calls the billing service | The gateway calls the search service
    Server 1 läuft mit Ubuntu | Server 2 läuft mit Ubuntu
    Anna ist 34 Jahre alt | Peter ist 35 Jahre alt
    服务器1有16GB内存 | 服务器2有32GB内存
    2023年的收入是500万元 | 2024年的收入是600万元
    เซิร์ฟเวอร์ 1 ใช้ Ubuntu | เซิร์ฟเวอร์ 2 ใช้ Ubuntu
    แมวชอบกินปลา | หมาไม่ชอบกินปลา
    系统支持中文 | 系统不支持日文
""")
ABOUT_OTHERS = pairs("""
    Server 1 has 16 GB of RAM | Server 2 has 32 GB of RAM
    Alice lives in Berlin | Bob lives in Paris
    Revenue was $5M in 2023 | Revenue was $6M in 2024
    The timeout is 15 seconds in staging | The timeout is 30 seconds in production
    Logs from rota-planner are kept for 14 days | Logs from ward-display are kept for 30 days
    Ann Lee is an engineer at Acme | Bo Chen is an engineer at Acme
    Tomatoes need full sun | Ferns need shade
""")
NOT_THE_SAME = pairs("""
    Caching is enabled in staging | Caching is enabled in production
    The gateway calls the billing service | The gateway calls the auth service
    The token is kept in a cookie | The token is kept in a header
    Logs go to stdout | Logs go to stderr
    The job runs on the primary | The job runs on the replica
    The key is stored in the vault | The key is stored in the keychain
    Access is granted to the billing team | Access is granted to the platform team
    Errors are sent to the auth queue | Errors are sent to the billing queue
    The flag controls the checkout page | The flag controls the login page
    The parser is slow on large files | The lexer is slow on large files
    Alice owns the ingest pipeline | Alice owns the export pipeline
    Alice was the team lead | Alice is the team lead
    Alice worked at Siemens | Alice works at Siemens
    The service is written in C++ | The service is written in C#
    Only admins can delete projects | Admins can delete projects
    The cache may cause the bug | The cache causes the bug
    The staging API uses PostgreSQL | The API uses PostgreSQL
    Alex manages the team | Alexandra manages the team
    The config is in /etc/app.yaml | The config is in /etc/app.yml
    The commit is 3f2a9c1 | The commit is 3f2a9c2
    Latency is > 5 ms | Latency is < 5 ms
    The soup is not hot | The soup is not cold
    He is not rich | He is not poor
    It isn't heavy | It is heavy
    That is not a clever idea | That is not a stupid idea
    The API is public and the UI is not | The API is not public and the UI is
    Requests must be signed | Requests should be signed
    Requests can be signed | Requests must be signed
    Some tests are flaky | All tests are flaky
    Access needs a token and a password | Access needs a token or a password
    Der Timeout beträgt 15 Minuten | Der Timeout ist 15 Minuten
    Files are copied to the server | Files are copied from the server
    The area is 10² m | The area is 102 m
    He manages the team | She manages the team
    The timeout is 15 | The timeout is 15 minutes
    The link is 100 Mb | The link is 100 Mbps
    The job runs every 5 minutes | The job runs 5 minutes
    The job runs for 5 minutes | The job runs in 5 minutes
    Prices rose by 5% | Prices rose to 5%
    The gateway checks requests | The gateway logs requests
    The job partitions the customer table | The job truncates the customer table
""")


@pytest.fixture
def judged(real_models):
    return Comparer(Shelf(Homes.find()), *real_models)


@pytest.fixture
def plain():
    return Comparer(Shelf(Homes.find()), None, None)


def misjudged(comparer, table, *relations):
    """The pairs that get another relation, in either order."""
    both_ways = [*table, *(pair[::-1] for pair in table)]
    verdicts = {pair: comparer.compare(*pair) for pair in both_ways}
    return {
        pair: verdict for pair, verdict in verdicts.items() if verdict.relation not in relations
    }


def test_rewordings_are_the_same(judged):
    assert not misjudged(judged, SAME, "same")


def test_opposed_claims_contradict(judged):
    assert not misjudged(judged, PLAINLY_OPPOSED + OPPOSED, "contradicts")


def test_swapped_roles_and_other_values_are_never_passed_over(judged):
    assert not misjudged(judged, SUSPECT, "contradicts", "unsure")


def test_claims_that_both_hold_are_neither_merged_nor_disputed(judged, plain):
    for comparer in (judged, plain):
        assert not misjudged(comparer, UNRELATED, "unrelated", "unsure")
        assert not misjudged(comparer, ABOUT_OTHERS, "unrelated")
    assert len(misjudged(judged, UNRELATED, "unrelated")) < len(UNRELATED)  # under half, both ways


def test_values_are_read_in_the_words_of_any_language(plain):
    equal = pairs("""
        De sessie duurt vijftien minuten | De sessie duurt 15 minuten
        O contrato dura duas semanas | O contrato dura 14 dias
        Die Frist endet am 3. März 2024 | Die Frist endet am 2024-03-03
        Der Vertrag kostet 1.500,50 Euro | Der Vertrag kostet 1500,5 €
        Сеанс длится двадцать минут | Сеанс длится 20 минут
        締め切りは2024年3月3日です | 締め切りは2024-03-03です
        Le délai est de vingt et un jours | Le délai est de trois semaines
        La limite est de 10 000 lignes | La limite est de 10000 lignes
        The limit is 10_000 rows | The limit is 10,000 rows
        The build takes 1 hour and 30 minutes | The build takes 1.5 hours
    """)
    for pair in equal:
        contrast = Contrast(*pair)
        assert contrast.new.values, pair
        assert contrast.own_values == ([], []), pair
    opposed = pairs("""
        De sessie duurt vijftien minuten | De sessie duurt twintig minuten
        O prazo termina em 3 de março | O prazo termina em 3 de abril
        Spotkanie trwa dwie godziny | Spotkanie trwa trzy godziny
        Das Treffen ist am Montag | Das Treffen ist am Freitag
    """)
    assert not misjudged(plain, opposed, "contradicts")


def test_the_language_of_a_short_claim_is_told():
    languages = {
        "Jan woont in Utrecht.": "nl",
        "Ana mora em Lisboa": "pt",
        "Der Server antwortet": "de",
        "系统不支持中文": "zh",
        "Dan drinks tea": "en",
        "Use pnpm.": "en",
        "MAX_RETRIES=3": "en",
        "": "en",
    }
    assert {text: language_of(text) for text in languages} == languages


def test_near_misses_are_not_merged(judged):
    assert not misjudged(judged, NOT_THE_SAME, "contradicts", "unsure", "unrelated")


def test_code_names_tenses_and_bounds_that_look_alike_are_not_merged(judged):
    lookalikes = pairs("""
        The function takes `*args` | The function takes `**args`
        The schedule is `0 * * * *` | The schedule is `* 0 * * *`
        Run `make test` first | Run `make tests` first
        The class is UserEvent | The class is UserEvents
        The project belongs to Robert | The project belongs to Roberts
        Alice works for Bob | Alice works with Bob
        The limit is up to 5 items | The limit is 5 items
        The job ends within 5 minutes | The job ends after 5 minutes
        The balance is $-50 | The balance is $50
        The link carries 1 Gb | The link carries 1000 MB
        The quota is 1234567890123 bytes | The quota is 1234567890124 bytes
    """)
    assert not misjudged(judged, lookalikes, "contradicts", "unsure")
    assert not misjudged(judged, pairs("Run `make` first | Run make first"), "same")


def test_another_form_or_name_stands_in_the_way_of_a_merge_in_any_language():
    lookalikes = pairs("""
        Anna war die Leiterin des Teams | Anna ist die Leiterin des Teams
        Anna Meier leitet das Team | Anna Maier leitet das Team
        De dienst draaide op Kubernetes | De dienst draait op Kubernetes
        Marie était la responsable du projet | Marie est la responsable du projet
        Проект ведёт Александр | Проект ведёт Александра
        张伟是团队的负责人 | 张玮是团队的负责人
    """)
    assert [pair for pair in lookalikes if not obstacle(Contrast(*pair))] == []
    assert not obstacle(Contrast("Der Server ist schnell", "Der Server ist flink"))
    assert not obstacle(Contrast("犬が走っている", "犬は走っている"))


def test_bounds_and_partial_denials_are_no_conflict(judged, plain):
    both_hold = pairs("""
        The password has at least 8 characters | The password has at most 64 characters
        The shop is open from 9am | The shop is open until 5pm
        The timeout is under 10 seconds | The timeout is 5 seconds
        Die Datei ist über 5 MB groß | Die Datei ist unter 10 MB groß
        Not all tests are flaky | Some tests are flaky
        The API is not always slow | The API is slow
    """)
    for comparer in (judged, plain):
        assert not misjudged(comparer, both_hold, "unsure", "unrelated")
    denied = pairs("Not all tests are flaky | All tests are flaky")
    assert not misjudged(plain, denied, "contradicts")


def test_another_version_as_the_subject_is_told_of(plain):
    versions = pairs("""
        Python 3.11 is required | Python 3.12 is required
        Node 18 is the minimum version | Node 20 is the minimum version
    """)
    assert not misjudged(plain, versions, "unsure")


def test_a_name_that_ends_an_unspaced_claim_is_not_its_subject(plain):
    assert plain.promise("数据库使用PostgreSQL", "数据库使用MySQL")


def test_without_models_numbers_and_negations_still_contradict(plain):
    assert not misjudged(plain, PLAINLY_OPPOSED, "contradicts")
    verdict = plain.compare("The timeout is 15 minutes", "The timeout is 30 minutes")
    assert verdict.reason == "the numbers differ: 15 minutes and 30 minutes"


def test_without_the_judge_only_identical_claims_are_the_same(judged, plain):
    assert plain.compare("The API uses  PostgreSQL.", "the api uses postgresql").relation == "same"
    assert not misjudged(plain, SAME, "unrelated", "unsure")
    assert judged.key != plain.key


def test_the_judge_is_kept_from_languages_that_it_does_not_know(judged, plain):
    for text in (
        "ระบบรองรับภาษาไทย",
        "系统支持中文",
        "Der Server antwortet",
        "El servidor no responde",
    ):
        assert not judged.can_judge(text)
    assert judged.can_judge("Dan likes tea")
    assert judged.can_judge("Zoë lives in São Paulo")
    assert not plain.can_judge("Dan likes tea")
    assert judged.compare("Der Server ist schnell", "Der Server ist flink").relation != "same"
    assert judged.judge_calls == 0


def test_closeness_works_without_spaces(plain):
    for claim, near, far in (
        ("แมวชอบกินปลาทุกเย็น", "แมวชอบกินปลา", "ชาวนาปลูกข้าวในฤดูฝน"),
        ("系统每天备份数据库", "系统每周备份数据库", "猫喜欢吃鱼"),
        ("サーバーは毎晩再起動します", "サーバーは毎朝再起動します", "猫は魚が好きです"),
    ):
        assert plain.closeness(claim, far) < 0.3 < plain.closeness(claim, near) < 1
        assert plain.promise(claim, near)


def test_the_judge_runs_at_most_four_times_and_only_on_pairs_with_promise(judged):
    for pair in SAME + OPPOSED + SUSPECT + UNRELATED:
        judged.judge_calls = 0
        has_promise = judged.promise(*pair) > 0
        assert judged.judge_calls == 0
        judged.compare(*pair)
        assert judged.judge_calls <= 4 * has_promise
    assert not judged.promise("Tomatoes need full sun", "The API uses PostgreSQL")


def test_what_the_judge_could_not_read_to_the_end_is_not_merged(judged):
    start = "The pump is checked and it is as it was, " * 40
    assert judged.compare(f"{start}so it is big", f"{start}so it is large").relation != "same"
    assert not judged.bears_out(f"The pump leaks. {start * 2}", "The pump may leak")


def test_an_observation_bears_out_a_hypothesis(judged):
    borne_out = pairs("""
        The cache causes the slow logins | The cache may cause the slow logins
        The outage was caused by an expired certificate | An expired certificate probably caused the outage
        The index made search faster on Monday | The index will make search faster
        The leak is in the parser | I suspect that the leak might be in the parser
        The build took fifteen minutes | The build will take 15 minutes
        The patch does not fix the leak | The patch probably won't fix the leak
    """)  # noqa: E501
    not_borne_out = pairs("""
        The cache does not cause the slow logins | The cache may cause the slow logins
        The cache may cause the slow logins | The cache might cause the slow logins
        The cache is large | The cache may cause the slow logins
        The build took 30 minutes | The build will take 15 minutes
        Server 2 is overloaded | Server 1 may be overloaded
        Billing calls the gateway | The gateway probably calls billing
        The search service leaks memory | The billing service may leak memory
        The gateway signs requests | The gateway may log requests
        The migration failed | The migration will succeed
    """)
    assert [pair for pair in borne_out if not judged.bears_out(*pair)] == []
    assert [pair for pair in not_borne_out if judged.bears_out(*pair)] == []


def test_without_the_judge_only_the_same_words_bear_out(plain):
    assert plain.bears_out("The disk is full.", "The disk is probably full")
    assert plain.bears_out("The disk is full", "The disk may be full")
    assert plain.bears_out("磁盘满了", "磁盘可能满了")
    assert not plain.bears_out("The disk has no room left", "The disk may be full")


_PIECES = """not no isn't A by is the every a per May 3 in 2024 15 1.2.3 v2 -0 $ % k million and
    hundred minutes 3pm 99:99 2024-13-45 1,000 ٣ ² 十 不 ไม่ สิบ 않다 nicht on off , . # é \ud800 İ"""
_TEXTS = st.text() | st.lists(st.sampled_from(_PIECES.split()), max_size=10).map(" ".join)


@given(_TEXTS, _TEXTS, _TEXTS)
def test_any_text_can_be_compared(plain, shared, first, second):
    new, old = f"{first} pump {shared}", f"{second} pump {shared}"
    assert plain.compare(new, old).reason
    assert plain.compare(first, first).relation == "same"
    assert 0 <= plain.closeness(first, second) <= 1
    plain.bears_out(new, old)


def test_orders_settings_and_posts_need_no_judge(plain):
    opposed = pairs("""
Always squash commits before merging. | Never squash commits before merging.
MAX_RETRIES=3 | MAX_RETRIES=5
We pin requests==2.31.0. | We pin requests==2.32.0.
""")
    doubtful = pairs("Alice is the owner of billing. | Bob is the owner of billing.")
    apart = pairs("""
MAX_RETRIES=3 | MAX_WORKERS=3
page=1 returns twenty items. | page=2 returns twenty items.
Alice is a member of billing. | Bob is a member of billing.
""")
    assert not misjudged(plain, opposed, "contradicts")
    assert not misjudged(plain, doubtful, "unsure")
    assert not misjudged(plain, apart, "unrelated")
