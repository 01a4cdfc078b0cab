"""Finding a page's forms, and the requests that they stand for."""

import json
from html import escape
from urllib.parse import parse_qsl

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.servers import page
from webthinker.core.errors import ActionError
from webthinker.core.evidence import Page
from webthinker.tools.forms.fields import button_for, describe, filled_in, form_for
from webthinker.tools.forms.requests import outgoing, request_of, spelled_out
from webthinker.tools.reading.documents import read_document


def read(body, url="https://harbour.example/a/b?old=1"):
    return read_document(page("T", f"<p>Text.</p>{body}").encode(), url, "text/html", "utf-8")


def request(body, **given):
    values = {name: value if isinstance(value, list) else [value] for name, value in given.items()}
    form = form_for(read(body).forms, values)
    return request_of(filled_in(form, values), button_for(form, values))


@pytest.mark.parametrize(
    ("body", "given", "address"),
    [
        ("<form><input name=q></form>", {"q": "x"}, "/a/b?q=x"),
        ('<base href="/c/"><form action="d?gone=1#e"><input name=q></form>', {"q": "x"}, "/c/d?q=x"),
        ("<form id=f action=/s></form><input form=f name=q><input form=f name=r disabled>", {"q": "x"}, "/s?q=x"),
        ("<table><form action=/s><tr><td><input name=q></td></tr></form></table>", {"q": "x"}, "/s?q=x"),
        ("<form action=/s><input name=q></form><form action=/t><input name=q></form>", {"q (2)": "x"}, "/t?q=x"),
        ("<form action=/s><input name=q><input name=trap style='display:none'></form>", {"q": "x"}, "/s?q=x&trap="),
        ("<form action=/s><select name=m multiple><option>a<option>b<option>c", {"m": ["a", "c"]}, "/s?m=a&m=c"),
        ("<form action=/s><input type=checkbox name=k checked><input name=q value=y>", {"k": "false"}, "/s?q=y"),
        (
            "<form><input type=checkbox name=k value=1>One<input type=checkbox name=k value=2>Two",
            {"k": "two"},
            "/a/b?k=2",
        ),
        ("<form><button>A</button><button name=b value=2 formaction=/t>B</button>", {"button": "b"}, "/t?b=2"),
        ("<form action=/s><input name=q><input type=image name=go>", {"q": "x"}, "/s?q=x&go.x=0&go.y=0"),
        ("<form action=/s><input name=q><fieldset disabled><input name=r value=1>", {"q": "x"}, "/s?q=x"),
        ("<form action=/s><input name=q><select name=r size=4><option>a", {"q": "x"}, "/s?q=x"),
        ("<form action=/s><input name=q><input type=hidden name=_charset_>", {"q": "x"}, "/s?q=x&_charset_=UTF-8"),
    ],
)
def test_the_address_that_a_browser_would_open(body, given, address):
    assert str(request(body, **given).url) == f"https://harbour.example{address}"


def test_a_repeated_search_box_is_one_form_and_a_long_list_is_told_briefly():
    ports = "".join(f"<option>Port {number}" for number in range(500))
    [form] = read(f"<form action=/s><select name=p>{ports}</select></form>" * 3).forms
    assert describe(form).endswith("Port 7 | … (500 in all), now Port 0")
    with pytest.raises(ActionError, match=r"its choices are: Port 471 \|"):
        filled_in(form, {"p": ["471"]})


def test_a_local_file_and_a_page_with_no_scripts_offer_nothing_that_cannot_be_sent():
    assert read("<form action=https://harbour.example/><input name=q></form>", "file:///a.html").forms == ()
    assert read("<input name=q>").forms == ()
    assert '"forms"' not in read("").to_json()  # so that stored pages keep their hashes


WORDS = st.text(st.characters(codec="utf-8", exclude_categories=["Cc"]), max_size=12)


@given(typed=WORDS, hidden=WORDS, enctype=st.sampled_from(["", "multipart/form-data"]))
def test_any_text_is_sent_and_shown_as_it_was_given(typed, hidden, enctype):
    body = f'<form method=post enctype="{enctype}"><input name=a><input type=hidden name=b value="{escape(hidden)}">'
    ask = request(body, a=typed)
    shown = [json.loads(line.partition(" = ")[2]) for line in spelled_out(outgoing(ask, is_page=True))[1:]]
    assert shown == [typed, hidden]
    if not enctype:
        assert parse_qsl(ask.body.decode(), keep_blank_values=True) == [("a", typed), ("b", hidden)]


PIECES = [
    *("<form>", "</form>", "<form action='http://[' method=post>", "<table>", "<label>", "<label for=i>", "words"),
    *("<input name>", "<input id=i form=i>", "<input type=radio name=r>", "<input type=image>", "<button>"),
    *("<select name=s>", "<option selected disabled>", "</select>", "<textarea>", "<script></script>", "<fieldset>"),
]


@given(st.lists(st.sampled_from(PIECES), max_size=12))
def test_the_forms_of_any_markup_have_unique_names_and_are_stored_whole(pieces):
    found = read("".join(pieces))
    names = [field.name for form in found.forms for field in form.fields if field.name]
    assert len(set(names)) == len(names) and all(map(describe, found.forms))
    assert Page.from_json(found.to_json()) == found
