"""Scripts, formulas, struck-out text and the direction of text in HTML."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from webthinker.tools.passages import sentences
from webthinker.tools.reading.documents import read_document

POWER = "<math><msup><mn>10</mn><mn>6</mn></msup></math>"


def read(body, style=""):
    markup = f"<!doctype html><meta charset=utf-8><title>T</title><style>{style}</style>{body}"
    return read_document(markup.encode(), "http://site/", "text/html")


def named(value):
    return value[:40]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("H<sub>2</sub>O, V<sub>max</sub>, 2<sup>n+1</sup>, Ca<sup>2+</sup>", "H₂O, V_max, 2^(n+1), Ca^(2+)"),
        ("the 3<sup>rd</sup> Tern<sup>®</sup> at $9<sup>.50</sup>", "the 3rd Tern® at $9.50"),
        ("10<span><sup>−</sup></span><span><sup>3</sup></span>5", "10^−3 5"),
        ("2<sup>2<sup>n</sup></sup> and e<sup><i>a</i> + x<sub>1</sub></sup>", "2^(2^n) and e^(a + x₁)"),
        ("10<span style='vertical-align:super'>6</span> CO<span class=low>2</span>", "10^6 CO₂"),
        ("10<span style='position:relative;top:-4pt'>6</span>", "10^6"),
        ("10<span style='vertical-align:.4em'>6</span> a <b style='vertical-align:3px'>New</b>", "10^6 a New"),
        ("10<span style=\"font-feature-settings:'sups'\">6</span>", "10^6"),
        ("0.<span style='text-decoration:overline'>3</span>", "0.3\u0304"),
        ("√<span style='text-decoration:overline'>x+1</span>+2", "√(x+1)+2"),
        ("A <span style='text-decoration:overline'>fancy</span> word", "A fancy word"),
        (f"{POWER}<math><mn>5</mn></math>", "10^6 5"),
        ("4<span role=superscript>2</span> and 10<span style='mso-text-raise:4pt'>9</span>", "4^2 and 10^9"),
        ("<math><mn>2</mn><mo>&#x2062;</mo><mn>3</mn><mo>&#x2062;</mo><mi>x</mi></math>", "2⋅3x"),
        ("10<i style='transform:translateY(-.4em)'>8</i> CO<i style='translate:0 3px'>2</i>", "10^8 CO₂"),
        ("$19<i style='position:absolute;top:-.4em;font-size:60%'>99</i>", "$19^99"),
        ("Go<i style='position:absolute;top:50%;transform:translateY(-50%)'>ing</i>", "Going"),
        ("<svg><text>10<tspan baseline-shift=super>6</tspan></text></svg>", "10^6"),
        ("<math><mi>a</mi><mo>/</mo><mfrac><mi>b</mi><mi>c</mi></mfrac></math>", "a/(b/c)"),
        ("<sub>Small print</sub>", "Small print"),
        ("1<sup>3</sup>&frasl;<sub>4</sub> or <sup>1</sup>/<sub>2</sub>", "1 3/4 or 1/2"),
        ("1<small>3/4</small>", "1 3/4"),
        (
            "<span class=frac>1<span class=sr-only>+</span><span class=num>3</span>⁄<span class=den>4</span></span>",
            "1 3/4",
        ),
        (
            "<span class=sfrac>1<span class=tion><span class=num>a+b</span><span class=sr-only>/</span>"
            "<span class=den>c<sup>2</sup></span></span></span>",
            "1(a+b)/(c^2)",
        ),
        ("2<span class=fraction><span>1</span><span>2</span></span> cups", "2 1/2 cups"),
        ("<b style='display:inline-block'><i style='border-bottom:1px solid'>3</i><i>4</i></b>", "3/4"),
        ("SO<span style='vertical-align:-0.4em'><sup>2−</sup><br><sub>4</sub></span>", "SO₄^(2−)"),
        ("1,200<sup><a href=#n3>3</a></sup> or 40<a href=#n4><sup>4</sup></a>", "1,200[^3] or 40[^4]"),
        ("1,200<a href=#n3>3</a> or 40<sup><a href=#c>[7]</a></sup>", "1,200 3 or 40"),
        ("<ruby>東<rp>(</rp><rt>とう</rt><rp>)</rp>京<rt>きょう</rt></ruby>へ", "東京へ"),
        ("<table><tr><td rowspan=2>10<sup>6</sup><td>a<tr><td>b</table>", "| 10^6 | a\n| 10^6 | b"),
    ],
    ids=named,
)
def test_raised_lowered_and_stacked_characters_keep_their_value(body, expected):
    assert read(body, ".low { vertical-align: sub } sup { vertical-align: baseline }").text == expected


@pytest.mark.parametrize(
    "formula",
    [
        POWER,
        "<math alttext='10^{6}'><semantics><msup><mn>10</mn><mn>6</mn></msup><annotation>10^{6}</annotation>"
        "<annotation-xml><apply><cn>10</cn><cn>6</cn></apply></annotation-xml></semantics></math>",
        "<mml:math><mml:msup><mml:mn>10</mml:mn><mml:mn>6</mml:mn></mml:msup></mml:math>",
        f"<span class=katex><span class=katex-mathml>{POWER}</span><span class=katex-html>106</span></span>",
        "<span class=katex><span>10<span class=msupsub><span class=vlist><span>6</span></span></span></span></span>",
        f"<span class=mwe-math-element><span style='display:none'>{POWER}</span><img alt='10^6'></span>",
        "<img class=mwe-math-fallback-image-inline alt='{\\displaystyle 10^{6}}'>",
        "<img src='/latex.php?latex=10' alt='10^{6}'>",
        "<script type='math/tex'>10^{6}</script>",
        f"<script type='math/mml'>{POWER}</script>",
        "<span class=MathJax_Preview>106</span><span class=MathJax>106</span><script type='math/tex'>10^6</script>",
        f"<span class=MathJax data-mathml='{POWER}'><nobr>106</nobr></span>",
        f"<mjx-container><mjx-math>106</mjx-math><mjx-assistive-mml>{POWER}</mjx-assistive-mml></mjx-container>",
        "<mjx-container><mjx-msup><mjx-mn><mjx-c class=mjx-c31></mjx-c><mjx-c class=mjx-c30></mjx-c></mjx-mn>"
        "<mjx-script><mjx-mn><mjx-c class=mjx-c36></mjx-c></mjx-mn></mjx-script></mjx-msup></mjx-container>",
        "<mjx-container><svg><g data-mml-node=msup><g data-mml-node=mn><use data-c=31 /><use data-c=30 /></g>"
        "<g data-mml-node=mn><use data-c=36 /></g></g></svg></mjx-container>",
    ],
    ids=named,
)
def test_a_formula_is_read_once_however_the_page_draws_it(formula):
    page = read(f"<p>It holds {formula} litres.")
    assert (page.text, page.unread) == ("It holds 10^6 litres.", "")


def test_a_formula_does_not_join_the_digits_beside_it():
    assert read(f"1<math><mfrac><mn>3</mn><mn>4</mn></mfrac></math>, {POWER}2").text == "1 3/4, 10^6 2"


def test_a_links_label_keeps_its_marks():
    page = read("<p>See <a href=/a>10<sup>6</sup> at <s>30</s>45</a> or <s><a href=/b>the old plan</a></s> here.")
    assert [link.text for link in page.links] == ["10^6 at ~~30~~ 45", "~~the old plan~~"]


def test_only_a_whole_struck_number_is_set_apart_from_the_next():
    assert read("<del>$1,299</del><ins>$999</ins> in 20<s>1</s>9").text == "~~$1,299~~ $999 in 20~~1~~9"


def test_a_price_that_is_said_apart_to_screen_readers_is_read_once():
    price = "<span class=sr-only>$24.99</span><span aria-hidden=true>$24<sup>99</sup></span>"
    icon = "<i aria-hidden=true>shopping_cart</i><span class=sr-only>Buy</span>"
    assert read(f"<p>The kettle costs <b>{price}</b> today. <b>{icon}</b>").text == "The kettle costs $24^99 today."


def test_a_sign_that_cannot_be_read_is_named():
    page = read("<p>Press <font face='Wingdings 3'>p</font> twice.")
    assert (page.text, page.unread) == ("Press [symbol] twice.", "1 sign is not read, and marked [symbol]")


def test_a_hidden_formula_stays_hidden():
    assert read(f"a <span hidden>{POWER}</span><math style='display:none'><mn>1</mn></math> b").text == "a b"


def test_a_formula_that_cannot_be_read_is_named():
    page = read("<p>So <img class=math src=a.png> and <span class=MathJax>106</span>.")
    assert page.text == "So [formula] and [formula]."
    assert page.unread == "2 formulas are not read, and marked [formula]"


def test_symbol_fonts_are_read_as_they_are_drawn():
    body = "5 <font face=Symbol><b>m</b></font>g <span style='font-family:Wingdings'>ü</span> <i class=greek>a</i>"
    assert read(body, ".greek { font-family: 'Symbol', serif }").text == "5 μg ✓ α"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("<s>30</s>45, <del>a <b>b</b></del> <strike>c</strike> d", "~~30~~ 45, ~~a b c~~ d"),
        ("<i style='text-decoration: red LINE-THROUGH'>30</i> 45", "~~30~~ 45"),
        ("<i class=was>30</i> <i class='was not'>40</i> <i class=line-through>50</i>", "~~30~~ 40 ~~50~~"),
        ("<p class=sale><i>30</i> 45<p><i>60</i>", "~~30~~ 45\n\n60"),
        ("<i class=on-hover>30</i> <i class=on-paper>45</i>", "30 45"),
        ("<p>Now <del aria-hidden=true>$30</del> <ins>$20</ins>", "Now ~~$30~~ $20"),
        ("<del><h2>Old</h2><ul><li>a<li>b</ul></del>", "## ~~Old~~\n\n- ~~a~~\n- ~~b~~"),
        ("<table><tr><td>a<td>1<tr class=was><td>b<td>2</table>", "| a | 1\n| ~~b~~ | ~~2~~"),
        ("<pre>a\n<s>b\n  c</s>\nd</pre>", "a\n~~b~~\n  ~~c~~\nd"),
        ("<ul><li><a href=#a><s>count_changes¹</s></a><li>encoding</ul>", "- ~~count_changes¹~~\n- encoding"),
        ("<s>10<sup>6</sup></s> m", "~~10^6~~ m"),
    ],
    ids=named,
)
def test_struck_text_is_kept_and_marked(body, expected):
    style = """.was, .sale > i, .on-hover:hover { text-decoration-line: line-through } .not { text-decoration: none }
    @media print { .on-paper { text-decoration: line-through } }"""
    assert read(body, style).text == expected


@pytest.mark.parametrize(
    ("selector", "expected"),
    [
        ("[data-was]", "~~30~~ 45 60"),
        ("i[data-was='a, b' i]", "~~30~~ 45 60"),
        ("p i:not(.new, [data-was])", "30 45 ~~60~~"),
        ("p > :last-child", "30 45 ~~60~~"),
        ("div > i, p p i, i:hover, i:unknown, i[", "30 45 60"),
        ("[data-was] + i", "30 ~~45~~ 60"),
        ("div[data-sale] .new ~ i", "30 45 ~~60~~"),
        ("i:nth-child(2)", "30 ~~45~~ 60"),
    ],
)
def test_selectors_that_strike_text_out(selector, expected):
    body = "<div data-sale><p><i data-was='a, b'>30</i> <i class=new>45</i> <i>60</i></div>"
    assert read(body, selector + " { text-decoration: line-through }").text == expected


def test_a_variable_may_strike_text_out():
    style = ":root { --was: line-through; --old: var(--was); --a: var(--a) var(--a) } i { text-decoration: var(--old) }"
    body = "<i>30</i> <b style='text-decoration:var(--a)'>45</b> <b style='text-decoration:var(--b, line-through)'>60"
    assert read(body, style).text == "~~30~~ 45 ~~60~~"


def test_a_selector_takes_no_exponential_time_in_a_deep_page():
    style = f"p {'div ' * 20}[id], :is(p {'div ' * 20}[id]) {{ text-decoration: line-through }}"
    assert read("<div>" * 300 + "<i id=a>30</i>", style).text == "30"


def test_the_words_in_a_drawing_are_read_apart():
    drawing = (
        "<svg><title>Chart</title><desc>Made with a tool</desc><defs><text>unused</text></defs><path d=M0 />"
        "<g><text>2023</text><text><tspan x=0 dy=1>45</tspan><tspan x=0 dy=1>ships</tspan></text></g>"
        "<g display=none><text>99</text></g><foreignObject><b>Kiel</b></foreignObject></svg>"
    )
    assert read(f"<p>Calls:{drawing}").text == "Calls: 2023 45 ships Kiel"


def test_a_struck_sentence_is_still_marked_when_it_is_quoted_alone():
    text = read("<p><s>Dogs pay. Cats pay too. 鸟不付。鱼也不付。</s> All ride free.").text
    assert [text[start:end] for start, end in sentences(text)] == [
        *("~~Dogs pay.~~", "~~Cats pay too.~~", "~~鸟不付。~~", "~~鱼也不付。~~", "All ride free."),
    ]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("Call <bdo dir=rtl>321 <b>nret</b></bdo> now", "Call tern 123 now"),
        ("<i style='unicode-bidi:bidi-override;direction:rtl'>gro.elpmaxe@ofni</i>", "info@example.org"),
        ("Pay \u202e54\u202c crowns", "Pay 45 crowns"),
        ("<bdo dir=ltr>םלוע 45 םולש</bdo>", "שלום 45 עולם"),
        ("<bdo dir=rtl>שלום עולם</bdo> <bdo dir=ltr>555 12</bdo>", "שלום עולם 555 12"),
        ("<table dir=rtl><tr><th>נמל<th>מחיר<tr><td>חיפה<td>45</table>", "| נמל | מחיר\n| חיפה | 45"),
        ("<p style='writing-mode:vertical-rl'>港は<i style='text-combine-upright:all'>45</i>円", "港は45円"),
    ],
    ids=named,
)
def test_text_is_in_the_order_in_which_a_person_reads_it(body, expected):
    assert read(body).text == expected


@pytest.mark.parametrize(
    ("charset", "stored"),
    [
        ("iso-8859-8", "םילקש 45 אוה ריחמה"),
        ("iso-8859-8", "המחיר הוא 45 שקלים"),
        ("iso-8859-8-i", "המחיר הוא 45 שקלים"),
    ],
)
def test_a_hebrew_page_in_visual_order_is_turned_round(charset, stored):
    markup = f"<html><meta charset={charset}><title>נמל</title><h1>{stored}</h1><p>{stored}".encode("iso-8859-8")
    page = read_document(markup, "http://site/", "text/html")
    assert (page.title, page.text) == ("נמל", "# המחיר הוא 45 שקלים\n\nהמחיר הוא 45 שקלים")


PIECES = st.recursive(
    st.sampled_from(["q", "q q", " ", "q. Q", "<br>"]),
    lambda inner: st.builds(
        lambda name, parts: f"<{name}>{''.join(parts)}</{name}>",
        st.sampled_from(["s", "sup", "sub", "b", "div", "h2", "pre"]),
        st.lists(inner, max_size=4),
    ),
    max_leaves=14,
)


@given(PIECES)
def test_marks_pair_up_on_each_line_and_nothing_else_changes(body):
    page = read(f"<div>x {body} <a href=/z>Zed</a></div>")
    assert page.text.count("q") == body.count("q")
    assert all(len(re.findall("~~", line)) % 2 == 0 for line in page.text.splitlines())
    assert page.text[page.links[0].offset :] == "Zed"
