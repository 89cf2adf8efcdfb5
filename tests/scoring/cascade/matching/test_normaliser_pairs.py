"""Spellings that must share a match key, and answers that must not. Texts on a line are separated by ` | `."""

from itertools import combinations

import pytest

from scoring.cascade.matching.normaliser import Normaliser

ONE_ANSWER = """
en The Trees die! | tree   dies | trees, die.
en salt and water | water and salt | Water & salt
en a cat | A cat. | the cat | cats
en A | a | (A) | A) | a. | 'A' | "a" | A!
en I can't swim | i ca n't swim | I cannot swim | I can not swim | i cant swim | I can’t swim
en it isn't safe | It is not safe. | it is n't safe | not safe
en don't know | do n't know | dont know | do not know
en it's hot | It is hot | its hot | it 's hot
en the dog's bone | the dog 's bone | dogs bone
en well-known | well known
en x-ray | X ray
en U.S.A. | USA | u.s.a | the usa
en 5 cm | 5cm | 5 CM. | ５ cm
en 42 | 42. | (42) | "42" | ４２ | ٤٢ | ४२ | ๔๒ | ۴۲
en 5 is the answer | the answer is 5 | Answer: 5 | The answer is 5!
en -5 | −5 | –5 | - 5 | －5
en 1/2 | ½ | 1 / 2 | 1⁄2
en 1½ | 1 1/2
en 50% | 50 % | ５０％
en x<y | x < y | X<Y
en x≤3 | x <= 3
en 1/2 cup | cup 1/2
en 1, 2, 3 | 1 2 3 | 1; 2; 3.
en H₂O | H2O | h2o
en 20 °C | 20℃ | 20°c
en it increases | increased | increasing
en café | cafe | CAFÉ | cafe\u0301
en ﬁre | fire | fi\u00adre | \ufefffire
en Yes | yes. | YES!!!
en ❤ | ❤\ufe0f
de Die Bäume | baum | BÄUME | Baeume
de Straße | STRASSE | STRAẞE | strassen
de die Kinder | Kind
de Wärme und Licht | Licht und Wärme
es la evaporación | evaporacion | Evaporaciones
es ¡Sí! | si | SÍ
es los ríos | río
es luces | luz
es calor y luz | luz y calor
es ¿los árboles? | arbol
pt evaporação | evaporacao | As evaporações
pt animais | animal
pt Não sei. | nao sei | NÃO SEI
pt a planta e o sol | sol e plantas
fr l'élève | élève | les eleves
fr cœur | coeur
fr évaporée | evaporee | évaporé
it l'acqua | acqua
it città | citta
fi Kasvit | kasvi
fi HÖYRY | ho\u0308yry
sv växterna | växt
id tanaman itu | Tanaman
id makanan | makanannya
ar الكتاب | كتاب | كِتَابٌ | كتـــاب | ﻛﺘﺎﺏ
ar النباتات | النبات | نبات
ar الحرارة والضوء | الضوء والحرارة
ar أحمد | احمد
ar ٣٫٥ | 3.5
ar نعم، | نعم؟ | \u200fنَعَم
fa کتاب | كتاب
fa می\u200cرود | میرود
he הילדים | ילד | יֶלֶד
kk Су буланады. | СУ БУЛАНАДЫ | буланады су
ko 물이 증발한다. | 물이  증발한다 | 증발한다 물이
zh 水和陽光 | 陽光和水 | 水、陽光。
zh 有５個 | 有 5 個
ja ﾊﾟﾝ | パン | ハ\u309aン
th น้ำระเหย | น้ำ ระเหย | น้ำ\u200bระเหย
tr IŞIK | ışık
tr İZMİR | izmir
tr bitkiler | bitki
ru ёлка | Елка | ёлки
ru вода\u0301 | вода
el ΉΛΙΟΣ | ήλιος | ηλιος
vi Nước | nu\u031bo\u031b\u0301c
hi पानी। | पानी
xyz Mavu, tela! | tela mavu
"""

DIFFERENT_ANSWERS = """
en 5 | -5 | +5 | ±5 | .5 | 5% | $5 | €5 | 5° | 5! | 5' | 5" | <5 | >5 | ≥5 | ~5 | √5 | 5‰ | 5² | minus 5
en 1.5 | 15 | 1,5 | 1 5 | 1/5 | 5/1 | 1:5 | 5:1 | 1-5 | 5-1 | 1+5 | 1*5 | 1×5 | 1÷5 | 1^5 | 1⁵ | 5.1 | 1·5
en 1½ | 11/2 | 1/2
en 0.3 | 0.3... | 0.3\u0305
en 2 and 3 | 3 and 2 | 2 of 3 | 2 or 3 | 2 to 3 | 2 3
en 3 cats and 4 dogs | 4 cats and 3 dogs
en three cats and four dogs | four cats and three dogs
en 5 m | 5 cm | 5 mm | 5 ms | 5 m/s | 5 s/m | 5 m² | 5 m³ | 5 km | 5 | 5 in | 5 A
en 5 mW | 5 MW | 5 Mb | 5 MB
en 3 . 5 | 3 , 5
en a few | few
en 5 am | 5 pm | 5
en 5 °C | 5 °F
en metres per second | seconds per metre
en km/h | h/km
en it is -5 degrees | it is 5 degrees
en (2+3)*4 | 2+3*4 | 2+(3*4)
en [0,1] | (0,1) | [0,1) | (1,0)
en (1, 2) | (2, 1) | (-1, 2) | (1, -2)
en x-y | y-x | x+y | xy | x/y | x=y | x!=y | x≠y | x≤y | x<y | y<x | -x | x
en f(x) | f'(x) | f''(x)
en sin x | -sin x
en income > costs | costs > income
en grass → rabbit | rabbit → grass | grass ← rabbit
en grass -> rabbit | rabbit -> grass
en CO2 | 2CO | CO | CO3
en Cl | Cl- | Cl+
en A | A+ | A- | B | I | O | a cat | the | an
en option A | option B | option
en A is bigger | B is bigger | is bigger
en A grows | B grows | grows
en A because it is cheap | because it is cheap | B because it is cheap
en a correct | correct
en vitamin a helps | vitamin helps
en A and B | B | B and A | A or B
en A is bigger than B | B is bigger than A
en ABCDE | ABCD | BACDE
en AA | Aa | aa
en World War I | World War II | World War
en the lion is faster than the cat | the cat is faster than the lion
en from gas to liquid | from liquid to gas
en ice to water | water to ice
en eat before running | eat after running | run before eating
en not hot but cold | not cold but hot
en heat increases and pressure decreases | heat decreases and pressure increases
en safe | not safe | never safe | unsafe | not not safe | too safe | safer | safest
en can swim | can't swim | ca n't swim well | must swim
en will melt | won't melt
en with salt | without salt | no salt | salt | all salt | some salt | only salt
en harm | harmless
en goes up | goes down | goes | goes in | goes out | goes on | goes off | goes over | goes under
en he lied | she lied | they lied
en we're | were
en he'll go | hell go
en positive | position
en one | two | first | second | once | none
en ? | ?? | ... | - | the | it is | :) | :(
en 👍 | 👎 | ✓ | ✗ | ↑ | ↓ | 👍👎 | 👎👍
en good 👍 | good 👎 | good
de schon | schön
de groß | größer | am größten
de klein | kleiner
de kalt | kälter
de ein Baum | kein Baum | zwei Bäume
de nicht | Nichte | nichts
de Hund größer als Katze | Katze größer als Hund
de 1,5 | 15 | 1.500
es año | ano
es el niño | la niña
es nada | nadar
es con sal | sin sal | más sal | menos sal
es de líquido a gas | de gas a líquido
es la opción a es mejor | la opción es mejor
es sube | baja | no sube
pt avó | avô
pt é seguro | não é seguro | nem seguro
pt letra a | letra e | letra
pt a é maior | é maior
pt com sal | sem sal
fr il fond | il ne fond pas | il fond pas
fr ou | où
it è sicuro | non è sicuro
fi sää | saa
fi näin | nain
fi talosta | taloon | talo
fi suola | suolaton | suolatta
fi on turvallista | ei ole turvallista
fi suuri | suurempi | suurin
sv får | far | för
sv varm | varmare | varmast
da så | sa | sø
et suhkruga | suhkruta
hu házból | házba
hu kor | kór | kör
pl koń | kon
pl los | łoś
cs roste | neroste
cs byt | být
ro fata | fața
lt auga | neauga
id besar | terbesar | lebih besar | tidak besar
id ayam makan cacing | ayam dimakan cacing
ar آمن | غير آمن | ليس آمن
ar يذوب | لا يذوب | لم يذوب
ar كبير | أكبر | أصغر
ar أ | ب
he בטוח | לא בטוח
he לבית | מהבית | בית
he ג'ל | גל
kk ериді | ерімейді
kk тұзды | тұзсыз
kk он | өн | оң
ko 녹는다 | 안 녹는다 | 녹지 않는다
ko 물 | 불 | 문
zh 甲比乙大 | 乙比甲大
zh 大象比老鼠重 | 老鼠比大象重
zh 有水 | 沒有水
zh 是 | 不是 | 否 | 的
zh 三十 | 十三
ja 溶ける | 溶けない | 溶けません
ja かき | かぎ
ja 猫が犬を追う | 犬が猫を追う
th ข้าว | ขาว | ข่าว
th ละลาย | ไม่ละลาย
tr sık | sik
tr ölmek | olmak
tr geldi | gelmedi | gelmez | gelmiyor
tr evden | eve
tr tuzlu | tuzsuz
ru мой | мои
ru большой | больше | небольшой
el ποτέ | πότε
el μεγάλο | μεγαλύτερο
vi ma | má | mà | mả | mã | mạ
vi đi | di
hi कल | काल | कुल | कील
hi लड़का | लड़की
ta வர | வரவில்லை
xyz tela | telá | tela 1 | tela -1
"""


def lines(table):
    return [line.split(" ", 1) for line in table.strip().splitlines()]


@pytest.mark.parametrize(("language", "texts"), lines(ONE_ANSWER))
def test_spellings_of_one_answer_share_a_normal_form(language, texts):
    normaliser = Normaliser.default(language)
    forms = {text: normaliser.normalise(text) for text in texts.split(" | ")}
    assert len(set(forms.values())) == 1, forms


@pytest.mark.parametrize(("language", "texts"), lines(DIFFERENT_ANSWERS))
def test_different_answers_stay_apart(language, texts):
    normalise = Normaliser.default(language).normalise
    assert [pair for pair in combinations(texts.split(" | "), 2) if normalise(pair[0]) == normalise(pair[1])] == []
