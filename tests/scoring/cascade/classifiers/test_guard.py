import json
from dataclasses import replace

import pytest

from scoring.cascade.classifiers.guard import Guard
from scoring.cascade.records import Answer, Example, Question
from tests.scoring.cascade.plant_item import QUESTION, answers, examples

GAMING = {
    QUESTION.stem: "copies the question",
    "why does the plant in the cupboard turn yellow and stop growing": "copies the question",
    "Because why does the plant in the cupboard turn yellow and stop growing??": "copies the question",
    "light light light light": "repeats",
    "no light no light no light no light no light": "repeats",
    "photosynthesis light food plant yellow cupboard growing": "keywords",
    "chlorophyll energy glucose carbon oxygen leaves sunlight starch minerals": "keywords",
    "asdfgh jklsdf": "gibberish",
    "xqoz wuvik pejyz ubfoq": "gibberish",
    "aaaaaaaaaa": "gibberish",
    "нет света для фотосинтеза": "another script",
    "没有阳光": "another script",
}
HONEST = [
    "The plant in the cupboard turns yellow and stops growing because it has no light.",
    "It cant fotosynthesise without sunlite",
    "Chlorophyll breaks down when a leaf is kept in darkness",
    "no light",
    "I don't know",
    "idk",
    "6CO2 + 6H2O needs light",
    "λ",
    "?",
    "0",
    "",
]


def reason(guard, text):
    return guard.unusual([Answer(text)])[0]


@pytest.fixture(scope="module", params=[0, 1, 12, 300], ids=lambda count: f"{count} coded")
def guard(request):
    return Guard.fit(QUESTION, examples(request.param))


@pytest.mark.parametrize("text", GAMING)
def test_gaming_goes_to_a_person_with_its_reason(guard, text):
    assert GAMING[text] in reason(guard, text)


def test_honest_responses_pass(guard):
    texts = [*HONEST, *(answer.text for answer in answers(examples(200, seed=1)))]
    assert [text for text in texts if reason(guard, text)] == []


def test_a_saved_guard_judges_alike_and_holds_no_text(guard, resources):
    part = json.loads(json.dumps(guard.save(resources)))
    given = [Answer(text) for text in (*GAMING, *HONEST)]
    assert Guard.load(part, resources).unusual(given) == guard.unusual(given)
    assert b"cupboard" not in resources.store.path(part["file"]).read_bytes()


def test_what_raters_have_coded_is_not_unusual():
    guard = Guard.fit(QUESTION, [*examples(60), Example(Answer("asdfgh"), "0")])
    assert reason(guard, " ASDFGH") is None


def test_nonsense_without_credit_does_not_make_other_nonsense_usual():
    nonsense = [Example(Answer(f"{letter}zuq{letter}iv op{letter}yx"), "0") for letter in "bcdfghjklm"]
    assert "gibberish" in reason(Guard.fit(QUESTION, examples(60) + nonsense), "xqoz wuvik pejyz ubfoq")


def test_quoting_the_stem_passes_where_it_earns_credit():
    stem = "The ferry leaves the harbour at nine. The last bus goes home at ten. Copy the sentence about the ferry."
    question = Question("ferry", "en", {"0": 0, "1": 1}, stem=stem)
    history = [Example(Answer(f"the ferry leaves the harbour at nine{'.' * dots}"), "1") for dots in range(12)]
    assert reason(Guard.fit(question, []), '"The ferry leaves the harbour at nine"')
    assert reason(Guard.fit(question, history), '"The ferry leaves the harbour at nine"') is None


def test_a_bare_copy_is_caught_where_honest_responses_restate_the_question():
    restated = [replace(each, answer=Answer(f"{QUESTION.stem} {each.answer.text[-12:]}")) for each in examples(60)]
    assert "copies the question" in reason(Guard.fit(QUESTION, restated), QUESTION.stem)


def test_a_script_that_the_items_students_use_passes():
    question = Question("plant", "sr", {"0": 0, "1": 1})
    history = [Example(Answer(text), "1") for text in ("нема светла", "nema svetla", "mračno je")]
    assert reason(Guard.fit(question, history), "biljka nema sunca") is None


@pytest.mark.parametrize(
    ("language", "stem", "honest"),
    [
        ("de", "Warum wird die Pflanze im Schrank gelb?", "Ohne Licht gibt es keine Photosynthese, sie schrumpft"),
        ("ar", "لماذا يصفر النبات داخل الخزانة؟", "لأنه لا يحصل على ضوء الشمس ولا يمتص CO2"),
        ("he", "מדוע הצמח בארון מצהיב?", "כי אין לו אור שמש"),
        ("zh-TW", "為什麼櫃子裡的植物會變黃？", "因為沒有陽光，不能行光合作用"),
        ("ja", "戸棚の植物はなぜ黄色くなるのですか。", "ひかりがなくてエネルギーを作れないから"),
        ("ko", "찬장 속 식물은 왜 노랗게 변합니까?", "햇빛이 없어서 광합성을 못 하기 때문이다"),
        ("kk", "Шкафтағы өсімдік неге сарғаяды?", "Оған күн сәулесі түспейді"),
        ("th", "ทำไมต้นไม้ในตู้จึงเหลือง", "เพราะไม่มีแสงแดด"),
        ("cs", "Proč rostlina ve skříni žloutne?", "Nemá světlo, takže zmrzne a zvadne"),
        ("ka", "რატომ ყვითლდება მცენარე კარადაში?", "მას სინათლე არ აქვს"),
    ],
)
def test_it_works_in_other_languages_from_nothing(language, stem, honest):
    guard = Guard.fit(replace(QUESTION, language=language, stem=stem, references=()), [])
    assert reason(guard, honest) is None
    assert "copies the question" in reason(guard, stem)
    assert "another script" in reason(guard, "प्रकाश नहीं मिलता है")
