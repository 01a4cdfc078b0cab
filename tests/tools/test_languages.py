"""Words of other languages are found in their other forms, in a corpus that mixes all of them."""

import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from webthinker.core.evidence import Page
from webthinker.tools.engines.corpus import Corpus
from webthinker.tools.quoted import phrases_of
from webthinker.tools.ranking.lexical import rank_passages
from webthinker.tools.ranking.ranker import Candidate
from webthinker.tools.stems import stems, stems_by_term
from webthinker.tools.terms import terms

# A text, and queries that must find it before all the others.
TEXTS = {
    "thai": ("รถไฟขบวนสุดท้ายไปถึงท่าเรือตอนค่ำและน้ำขึ้นสูง", "รถไฟ", "น้ำ", "เรือ", '"ขบวนสุดท้าย"'),
    "lao": ("ຕະຫຼາດເປີດທຸກມື້ຕອນເຊົ້າ", "ຕະຫຼາດ", "ເຊົ້າ"),
    "khmer": ("ភាសាខ្មែរជាភាសាផ្លូវការ", "ខ្មែរ"),
    "burmese": ("ကျောင်းသားများစာအုပ်ဖတ်ကြသည်", "စာအုပ်"),
    "japanese": ("大きな船が神戸に着きました。", "神戸", "船", "船は"),
    "korean": ("학생들이 부산에서 배를 탔다.", "학생", "부산은", "배가"),
    "hindi": ("पुस्तकालय में नई किताबें आई हैं।", "किताब", "किताबों", '"नई किताबें"'),
    "bengali": ("নদীর ধারে একটি বাজার আছে।", "বাজার"),
    "tamil": ("புதிய புத்தகங்கள் வந்தன.", "புத்தகம்"),
    "arabic": ("وصل المُعَلِّمُونَ والسفينة إلى الميناء", "معلم", "سفينة", "ميناء", '"وصل المعلمون"'),
    "persian": ("کتاب‌های تازه رسیدند", "کتاب", "كتاب"),
    "hebrew": ("הַיְלָדִים שיחקו ובנמל עגנו ספינות", "ילד", "נמל", "הספינה", '"הילדים שיחקו"'),
    "russian": ("Новые паромы ходят между островами.", "паром", "остров", "новый"),
    "greek": ("Τα πλοία φεύγουν από τα λιμάνια.", "πλοίο", "ΛΙΜΑΝΙ"),
    "turkish": ("İstanbul'da gemiler ışıklarla süslendi.", "gemi", "istanbul", "ışık"),
    "german": ("Die Fähren legen vor den Häusern an.", "Fähre", "Faehre", "Haus"),
    "compounds": ("Wasserkraftwerke senken die Stromversorgungsbeiträge.", "Kraftwerk", "Beitrag"),
    "russian nouns": ("Рынки ждут автомобили.", "рынок", "автомобиль"),
    "hindi nasals": ("हिन्दी की योजनाएँ महँगी हैं।", "हिंदी", "योजना", "महंगी"),
    "turkish capitals": ("KAPILAR AÇILMIŞ.", "kapı"),
    "finnish grades": ("Helsingissä odotetaan hallituksen päätöstä.", "Helsinki", "hallitus"),
    "french": ("Les chevaux mangeaient près des bateaux.", "cheval", "manger", "bateau"),
    "spanish": ("Cantaron canciones sobre las ciudades.", "canción", "ciudad", "cantar"),
    "finnish": ("Asumme talossa kaupungin laidalla.", "talo", "talon"),
    "polish": ("Półki są pełne starych książek i zeszytów.", "zeszyt", "półka"),
    "dutch": ("Twee molens staan naast de boerderijen.", "boerderij"),
    "decomposed": (unicodedata.normalize("NFD", "Schöne Brücken"), "Brücke", '"schöne Brücken"'),
    "quoting": ("The staff of the shop call the rolls Brezeln and the carts Wägelchen, or Anhängern.", "Anhänger"),
    "water": ("The tank of the ship holds 10⁶ litres of H₂O on 4 km².", "H2O", "10^6", '"10^6 litres of H2O"', "km2"),
    "gas": ("The vent of the mine gave 7^9 grams of CO2.", "CO₂", '"7⁹ grams of CO₂"'),
    "room": ("The number of the room is 106, and the toll was ~~30~~ 45.", "106", '"toll was 30 45"'),
}
CASES = [(name, query) for name, (_, *queries) in TEXTS.items() for query in queries]


async def test_a_corpus_finds_each_text_by_other_forms_of_its_words(corpus, home):
    for number, (text, *_) in enumerate(TEXTS.values()):
        (corpus / f"{number}000.txt").write_text(text, encoding="utf-8")
    found = {}
    engine = Corpus(corpus, home)
    for _, query in CASES:
        hits = await engine.search(query, 3)
        found[query] = [hit.page.text for hit in hits[:1]]
    assert found == {query: [TEXTS[name][0]] for name, query in CASES}


async def test_a_words_own_forms_come_before_other_words_with_one_of_its_stems(corpus, home):
    texts = ["Der Fahrer fährt.", "Die Fähren liegen noch immer im alten Hafen."]
    for number, text in enumerate(texts):
        (corpus / f"{number}000.txt").write_text(text, encoding="utf-8")
    assert [hit.page.text for hit in await Corpus(corpus, home).search("Fähre", 3)] == texts[::-1]


def ranked(texts, query):
    candidates = [Candidate(Page(f"https://example.org/{number}", "", text)) for number, text in enumerate(texts)]
    return [passage.text for _, passage in rank_passages(candidates, query, "")]


@pytest.mark.parametrize(("name", "query"), CASES)
def test_passages_are_ranked_by_other_forms_of_their_words(name, query):
    text = TEXTS[name][0]
    others = [other for other, *_ in TEXTS.values() if other != text]
    assert ranked([*others, text], query)[0] == text


def test_the_form_that_was_asked_for_comes_first():
    texts = ["Hier gibt es nichts.", "Hier warten zwei Fähren.", "Hier wartet eine Fähre."]
    assert ranked(texts, "Fähre") == texts[::-1]


def test_an_english_table_has_no_compounds():
    assert not set(stems_by_term("port")["port"]) & set(stems("| Transport | 45", False))


def test_english_is_not_stemmed_as_another_language():
    texts = ["The owl sat in the tree.", "The state of the union.", "The station of the town."]
    assert ranked(texts, "station") == [texts[2], texts[0], texts[1]]


@pytest.mark.parametrize(
    ("phrase", "text"),
    [("Fähre", "Fähren"), ("किताब", "किताबें"), ("106", "10⁶"), ("10^6", "106"), ("10^6", "10⁶⁰"), ("H", "H₂O")],
)
def test_a_phrase_in_quotation_marks_matches_no_other_word(phrase, text):
    (quoted,) = phrases_of(f'"{phrase}"')
    assert quoted.starts_in(f"{text} {phrase}") == [len(text) + 1]


def test_a_power_or_a_fraction_does_not_run_into_its_number():
    assert terms("10⁶ 3½ ١٩٨٧") == ["10", "6", "3", "1", "2", "1987"]


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.text(st.characters(min_codepoint=0x20, max_codepoint=0x2100), max_size=20))
def test_any_text_gives_terms_and_stems_that_the_index_takes_whole(text):
    asked = [stem for own in stems_by_term(text).values() for stem in own]
    for word in [*terms(text), *stems(text, False), *asked]:
        assert all(char.isalnum() or not char.isascii() for char in word)
    phrases_of(f'"{text}"')
