"""Formulas in MathML and TeX."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree

from webthinker.tools.reading.mathml import from_mathml, from_tex


def formula(inside):
    return from_mathml(etree.fromstring(f'<math xmlns="http://www.w3.org/1998/Math/MathML">{inside}</math>'))


@pytest.mark.parametrize(
    ("inside", "expected"),
    [
        ("<mn>1</mn><msup><mn>0</mn><mn>6</mn></msup>", "10^6"),
        ("<msup><mrow><mn>3</mn><mo>×</mo><mn>10</mn></mrow><mn>8</mn></msup>", "3×10^8"),
        ("<msup><msup><mn>2</mn><mn>3</mn></msup><mn>2</mn></msup>", "(2^3)^2"),
        ("<mn>1</mn><mo>&#x2064;</mo><mfrac><mn>3</mn><mn>4</mn></mfrac>", "1 3/4"),
        ("<msup><mi>x</mi><mo>+</mo></msup><mi>y</mi>", "x^+ y"),
        ("<mmultiscripts><mi>C</mi><mprescripts/><mn>6</mn><mn>14</mn></mmultiscripts>", "₆^14 C"),
        ('<mfenced open="[" separators=";"><mn>1</mn><!-- a remark --><mn>2</mn></mfenced>', "[1;2)"),
        ('<menclose notation="updiagonalstrike"><mn>3</mn></menclose><mn>4</mn>', "~~3~~4"),
        ("<mn>1</mn><mphantom><mn>0</mn></mphantom>", "1"),
        ('<maction selection="2"><mn>1</mn><mn>2</mn></maction>', "2"),
        ("<semantics><mi>𝑥</mi><annotation>x</annotation></semantics>", "x"),
        ("<semantics><annotation>a over b</annotation></semantics>", "a over b"),
        ("<apply><power/><cn>10</cn><cn>6</cn></apply>", "power(10, 6)"),
        ("<mtable><mtr><mtd><mn>1</mn></mtd><mtd/></mtr><mtr><mtd/><mtd><mn>4</mn></mtd></mtr></mtable>", "[1; , 4]"),
        ("<mrow>" * 200 + "<mn>1</mn>" + "</mrow>" * 200, "[formula]"),
    ],
    ids=lambda value: value[:30],
)
def test_mathml_keeps_its_value(inside, expected):
    assert formula(inside) == expected


@pytest.mark.parametrize(
    ("tex", "expected"),
    [
        (r"\sum_{i=1}^n w_i", "∑_(i=1)^n w_i"),
        (r"\sqrt[3]{V}+\sqrt[n]{a+b}", "∛V+(a+b)^(1/n)"),
        (r"\begin{bmatrix}1&2\\3&4\end{bmatrix}", "[1, 2; 3, 4]"),
        (r"n\log_2 n+\sin(x)", "n log₂ n+sin(x)"),
        (r"\lim_{x\to 0}\frac{\sin x}{x}", "lim_(x→0) (sin x)/x"),
        (r"\binom{n}{k}", "(n choose k)"),
        (r"\frac{1}{2}(x+1)", "1/2 (x+1)"),
        (r"0.\overline{3}", "0.3\u0304"),
        (r"\unknown{1}{2}", r"\unknown{1}{2}"),
    ],
)
def test_tex_is_written_in_the_same_notation(tex, expected):
    assert from_tex(tex) == expected


NAMES = "mrow mfrac msqrt mroot msub msup msubsup munder mover munderover mmultiscripts mfenced mtable mtr menclose"
TREES = st.recursive(
    st.sampled_from(["<mi>q</mi>", "<mo>+</mo>", "<mrow/>"]),
    lambda inner: st.builds(
        lambda name, parts: f"<{name}>{''.join(parts)}</{name}>",
        st.sampled_from(NAMES.split()),
        st.lists(inner, max_size=2),
    ),
    max_leaves=12,
)


@given(TREES)
def test_no_letter_is_lost_or_doubled_however_a_formula_is_built(inside):
    assert formula(inside).count("q") == inside.count("<mi>")
