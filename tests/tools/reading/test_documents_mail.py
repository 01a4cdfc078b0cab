"""Mail, mailboxes, Outlook's messages and saved web pages."""

import random
import re
from email.message import EmailMessage

import pytest
import typst
from compressed_rtf import compress
from hypothesis import given, settings
from hypothesis import strategies as st

from support.binary_files import compound, outlook_properties
from support.files import paragraph, pdf, pdf_of, png, word, written
from support.office_samples import sample
from webthinker.core.errors import ActionError
from webthinker.core.evidence import Link, Page
from webthinker.tools.computing.tables import choose, lines_of
from webthinker.tools.headings import heading_path
from webthinker.tools.reading import limits
from webthinker.tools.reading.documents import read_document, read_file
from webthinker.tools.reading.mail.reader import read_mail

DATE = "Tue, 04 Mar 2025 23:30:00 -0500"
GERMAN = "Die Fähre nach Süderoog fährt ab März täglich, und die Gebühr für Fahrräder beträgt künftig 12 Euro."
HEAD = "From: a@example.org\nMIME-Version: 1.0\n"


def read(data, name="file", content_type=""):
    if isinstance(data, str):
        data = data.encode()
    return read_document(bytes(data), f"https://example.org/{name}", content_type)


def mail(text="Hello.", subject="Fährplan", date=DATE, files=None, **options):
    message = EmailMessage()
    message["From"] = "Jörg Möller <joerg@example.org>"
    message["To"] = "crew@example.org, 王明 <wang@example.org>"
    message["Subject"] = subject
    message["Date"] = date
    message.set_content(text, **options)
    for name, data in (files or {}).items():
        message.add_attachment(data, maintype="application", subtype="octet-stream", filename=name)
    return message


@pytest.mark.parametrize("cte", ["base64", "quoted-printable", "8bit"])
@pytest.mark.parametrize(
    ("charset", "text"),
    [
        ("utf-8", GERMAN),
        ("iso-8859-1", GERMAN),
        ("koi8-r", "Паром идёт."),
        ("gb2312", "渡轮"),
        ("iso-2022-jp", "渡し船"),
    ],
)
def test_a_mail_is_decoded_in_any_charset_and_transfer_encoding(charset, text, cte):
    page = read(mail(text, charset=charset, cte=cte))
    assert (page.title, page.date, page.unread) == ("Fährplan", "2025-03-04", "")
    assert page.text == (
        "# Fährplan\n\nFrom: Jörg Möller <joerg@example.org>\nTo: crew@example.org, 王明 <wang@example.org>\n"
        f"Date: {DATE}\n\n{text}"
    )


@pytest.mark.parametrize(
    ("header", "subject"),
    [
        ("Subject: Fähre".encode(), "Fähre"),
        ("Content-Type: text/plain; charset=windows-1251\nSubject: Паром".encode("cp1251"), "Паром"),
        (b"Subject: =?gb2312?B?1uzpRrv5?=", "朱镕基"),
        (b"Subject: =?utf-8?q?F=C3=A4h?=\n =?utf-8?q?re?=", "Fähre"),
    ],
)
def test_headers_as_programs_really_write_them(header, subject):
    assert read(HEAD.encode() + header + b"\n\nText").title == subject


def test_the_html_alternative_is_read_whole_and_once():
    message = mail("Toll 3045")
    markup = '<p>Toll <s>30</s> 45 per 10<sup>6</sup> t, see <a href="https://example.org/t">the list</a>.</p>'
    message.add_alternative(f"{markup}<footer>Call us on Monday.</footer>", subtype="html")
    page = read(message)
    assert page.text.endswith("45 per 10^6 t, see the list.\n\nCall us on Monday.") and "3045" not in page.text
    assert page.links == (Link("the list", "https://example.org/t", page.text.index("the list")),)
    empty = mail("Only here.")
    empty.add_alternative("<img src=cid:a>", subtype="html")
    assert read(empty).text.endswith("Only here.")


@pytest.mark.parametrize("line_end", [b"\r\n", b"\r", b" \n"])
@pytest.mark.parametrize("cte", ["base64", "quoted-printable"])
def test_lines_may_end_in_other_ways(cte, line_end):
    data = re.sub(rb"(?<=.)\n", line_end, bytes(mail(GERMAN, cte=cte))).replace(b"\r\n\n", b"\r\n\r\n")
    assert read(data.replace(b"\r\n", b"\r\r") if line_end == b"\r" else data).text.endswith(f"{DATE}\n\n{GERMAN}")


def test_a_mail_with_a_damaged_start_is_not_read_as_base64():
    with pytest.raises(ActionError, match="damaged"):
        read(b"\x1b[0m" + bytes(mail(GERMAN, cte="base64")), "a.eml")


def test_flowed_lines_are_joined():
    text = read(f"{HEAD}Content-Type: text/plain; format=flowed; delsp=yes\n\n> 12 \n> 00 tons  \nYes  \nsir\n").text
    assert text.endswith("> 1200 tons \nYes sir")


def test_a_typed_memo_is_no_mail_unless_its_name_says_so():
    memo = "Received: by hand\nFrom: Ann\nTo: Bob\nDeadline: Friday\nSubject: Tolls\n\nThey rise."
    assert read(memo, "memo.txt").text == memo
    assert read(memo, "memo.eml").title == read(memo, "memo", "message/rfc822").title == "Tolls"


def test_attachments_are_read_and_a_damaged_one_costs_only_itself():
    linked = word(paragraph("See ", '<w:hyperlink r:id="link"><w:r><w:t>the map</w:t></w:r></w:hyperlink>'))
    files = {"bad.pdf": pdf("x")[:150], "Größe.docx": linked, "sales.xls": sample("sales.xls"), "photo.png": png()}
    page = read(mail(files=files | {"a.pdf": pdf("Otters hold hands.")}))
    assert page.unread.startswith("the attachment bad.pdf is not read: the PDF is damaged; the attachment photo.png is")
    assert heading_path(page, page.text.index("Otters")) == ("Fährplan", "Attachment: a.pdf")
    assert heading_path(page, page.text.index("Kiel")) == ("Fährplan", "Attachment: sales.xls", "Sales")
    assert heading_path(page, page.text.index("the map")) == ("Fährplan", "Attachment: Größe.docx")
    assert [page.text[link.offset :].startswith(link.text) for link in page.links] == [True, True]
    assert "1234.567" in lines_of(page, choose(page, "Sales"))  # A sum must not be of rounded numbers.


def test_what_was_recognised_in_an_attachment_keeps_its_place():
    def recognise(data, url, content_type, charset):
        addresses.append(url)
        return Page(url, "", "# Typed\n\n# Scan\n\nSeen words", recognised=((17, 27),))

    addresses = []
    message = mail(files={"a b.png": png()})
    message.add_attachment(png(colour="blue"), maintype="image", subtype="png", filename="a b.png")
    page = read_mail(bytes(message), "https://example.org/m.eml", "m", recognise)
    assert [page.text[start:end] for start, end in page.recognised] == ["Seen words"] * 2
    assert addresses == ["https://example.org/m.eml/a%20b.png", "https://example.org/m.eml/2/a%20b.png"]


def test_a_scanned_attachment_is_recognised(ocr):
    pytest.importorskip("rapidocr", reason="needs the ocr extra")
    source = b"#set page(width: 200pt, height: auto, margin: 14pt)\nThe ferry costs 45 crowns."
    page = read(mail(files={"scan.png": typst.compile(source, format="png", ppi=150)}))
    assert [page.text[start:end] for start, end in page.recognised] == ["The ferry costs 45 crowns."]


def test_forwarded_messages_are_read_up_to_a_depth(monkeypatch):
    outer = mail("See below.", "Fwd", files={"old.eml": bytes(mail("The oldest.", "Old"))})
    outer.add_attachment(mail(GERMAN, "Plan", files={"a.txt": b"Innermost."}, cte="base64"))
    page = read(outer)
    assert GERMAN in page.text and "The oldest." in page.text
    assert heading_path(page, page.text.index("Innermost")) == ("Fwd", "Attached message: Plan", "Attachment: a.txt")
    monkeypatch.setattr(limits, "MAX_MAIL_DEPTH", 2)
    assert "a.txt is not read: its messages are nested more than" in read(outer).unread
    with pytest.raises(ActionError, match="nested more than"):
        read(HEAD + "Content-Type: message/rfc822\n\n" * 280 + "Text")


def test_the_limits_on_attachments_hold_for_the_whole_file(monkeypatch):
    monkeypatch.setattr(limits, "MAX_ATTACHMENTS", 2)
    inner = mail(files={"b.txt": b"Second.", "c.txt": b"Third."})
    outer = mail(files={"a.txt": b"First."})
    outer.add_attachment(inner)
    page = read(outer)
    assert "Second." in page.text and "Third." not in page.text
    assert page.unread == "the attachment c.txt is not read: the file has more than 2 attachments, which is the limit"


def test_secrets_in_a_local_mails_attachments_are_kept_out(tmp_path):
    files = {".env": b"OTTER=swordfish", "passwords.txt": b"bank swordfish\nshop marlin", "notes.log": b"Tolls rise."}
    (tmp_path / "a.eml").write_bytes(bytes(mail("The password is: hunter2x", files=files)))
    page = read_file(tmp_path / "a.eml")
    assert "Tolls rise." in page.text and "the attachment .env is not read" in page.unread
    assert not any(secret in page.text for secret in ("swordfish", "marlin", "hunter2x"))


def test_a_mailbox_is_read_message_by_message():
    too_deep = (HEAD + "Content-Type: message/rfc822\n\n" * 5000).encode()
    messages = [bytes(mail("One.\n>From here on.", "A")), too_deep, bytes(mail(GERMAN, "B", "5 Mar 2025 09:00 +0000"))]
    page = read(b"".join(b"From a@example.org Tue Mar  4 09:00:00 2025\n" + each + b"\n" for each in messages), "Inbox")
    assert (page.title, page.date) == ("Inbox", "")
    assert "One.\nFrom here on.\n\n# B\n" in page.text and page.text.endswith(GERMAN)
    assert page.unread.startswith("message 2 is not read")


def test_what_is_encrypted_or_cut_short_is_named():
    assert "encrypted" in read(f"{HEAD}Content-Type: application/pkcs7-mime\n\nMIAGCSqGSIb3").unread
    page = read(bytes(mail(files={"a.txt": b"Words. " * 100}))[:-200])
    assert "Hello." in page.text and "cut short" in page.unread


def test_a_saved_web_page_is_read_as_the_page():
    def part(kind, address, body):
        return f"--b\nContent-Type: {kind}\nContent-Transfer-Encoding: quoted-printable\n{address}\n\n{body}\n"

    markup = '<meta charset=3Dutf-8><title>Ferry</title><link rel=3D"stylesheet" href=3D"cid:s"><p>F=C3=A4hre '
    page = read(
        'From: <Saved by Blink>\nMIME-Version: 1.0\nContent-Type: multipart/related; boundary="b"\n\n'
        + part("text/html", "Content-Location: https://port.example/a/", f"{markup}<a href=3Db>on</a><p class=3Dx>No")
        + part("text/css", "Content-Location: cid:s", ".x { display: none }")
        + part("image/png", "Content-Location: https://port.example/a.png", "PNG")
        + "--b--\n"
    )
    assert (page.url, page.title, page.text, page.unread) == ("https://example.org/file", "Ferry", "Fähre on", "")
    assert page.links == (Link("on", "https://port.example/a/b", 6),)


def outlook(body):
    sent = 133855524000000000
    inner = outlook_properties({0x37: "Plan", 0x1000: "Enclosed words."}, header_bytes=24)
    return compound(
        outlook_properties({0x37: "Fähre", 0x39: sent, 0xC1A: "Jörg", 0x5D01: "j@example.org", **body}, header_bytes=32)
        | {
            "__recip_version1.0_#00000000": outlook_properties({0xC15: 1, 0x3001: "Ann", 0x3003: "/O=PORT/CN=ANN"}),
            "__recip_version1.0_#00000001": outlook_properties({0xC15: 2, 0x39FE: "b@example.org"}),
            "__attach_version1.0_#00000000": outlook_properties({0x3707: "a.pdf", 0x3701: pdf("Otters.")}),
            "__attach_version1.0_#00000001": outlook_properties({0x3701: inner}),
        }
    )


@pytest.mark.parametrize(
    "body",
    [
        {0x1000: "Größe 10^6"},
        {0x1000: "Größe 106", 0x1013: "<p>Größe 10<sup>6</sup>".encode("cp1252"), 0x3FDE: 1252},
        {0x1000: "Größe 106", 0x1009: compress(rb"{\rtf1 Gr\'f6\'dfe 10{\super 6}}")},
        {0x1009: compress(rb"{\rtf1\fromhtml1 Gr\'f6\'dfe 10{\*\htmltag84 <sup>}\htmlrtf x\htmlrtf0 6}")},
        {0x1000: "Größe 10^6", 0x1009: b"damaged"},
    ],
)
def test_an_outlook_message(body):
    page = read(outlook(body))
    assert (page.title, page.date, page.unread) == ("Fähre", "2025-03-04", "")
    assert page.text == (
        "# Fähre\n\nFrom: Jörg <j@example.org>\nTo: Ann\nCc: b@example.org\nDate: Tue, 04 Mar 2025 09:00:00 +0000\n\n"
        "Größe 10^6\n\n## Attachment: a.pdf\n\nOtters.\n\n## Attached message: Plan\n\nEnclosed words."
    )


@settings(max_examples=40)
@given(st.integers(), st.booleans())
def test_a_damaged_mail_is_read_or_refused_with_a_reason(seed, from_outlook):
    chance = random.Random(seed)
    message = mail(GERMAN, files={"Größe.txt": b"Words."})
    message.set_boundary("b")
    data = bytearray(outlook({0x1000: GERMAN}) if from_outlook else bytes(message))
    for _ in range(8):
        data[chance.randrange(len(data))] = chance.randrange(256)
    try:
        assert read(data, "a.eml").text.encode()
    except ActionError as error:
        assert "its reader failed" not in str(error)


def test_the_heading_of_a_passage_names_the_page_of_its_attachment():
    fares = pdf_of(written("The toll is 4 euros."), written("The fare is 45 euros."))
    page = read(mail(files={"fares.pdf": fares}))
    for number, words in enumerate(["The toll", "The fare"], 1):
        assert f"Attachment: fares.pdf, page {number}" in heading_path(page, page.text.index(words))


def test_a_table_that_runs_over_an_attachments_pages_stays_whole_and_the_rest_keeps_its_place():
    text = "Tolls\n\n| a | b\n| 1 | 2\n\nSee the list."
    third = text.index("See")
    link = Link("list", "https://example.org/", text.index("list"))
    starts = (0, text.index("| 1"), third)
    attached = Page("", "", text, links=(link,), page_starts=starts, recognised=((third, len(text)),))
    page = read_mail(bytes(mail(files={"t.pdf": b"x"})), "https://example.org/m", "m", lambda *_: attached)
    assert page.text.endswith(f"pages 1 to 2\n\n{text[:third]}## Attachment: t.pdf, page 3\n\nSee the list.")
    assert page.text[page.links[0].offset :] == "list."
    assert [page.text[start:end] for start, end in page.recognised] == ["See the list."]


def test_the_plain_alternative_is_kept_if_the_html_has_its_words_in_a_picture():
    message = mail("The fare rises to 45 euros in June.")
    message.add_alternative("<img src=cid:a><p>View in a browser</p>", subtype="html")
    assert read(message).text.endswith("View in a browser\n\nThe fare rises to 45 euros in June.")


def test_a_fence_that_is_left_open_does_not_hide_the_attachments():
    page = read(mail("Run this:\n```\nferry --all", files={"tolls.csv": b"port,toll\nKiel,4\nHusum,5\n"}))
    assert "Attachment: tolls.csv" in heading_path(page, page.text.index("Kiel"))


def test_a_mailbox_is_cut_at_its_separators_alone():
    prose = "From noon until 14:00 it rests.\nNote: bring coins."
    page = read(
        b"From a@b Tue Mar  4 23:30:00 2025\n%b\nFrom MAILER-DAEMON\n%b" % (mail(prose), mail(GERMAN, cte="base64"))
    )
    assert prose in page.text and page.text.endswith(GERMAN)


def test_a_message_from_apple_mails_store():
    message = bytes(mail(GERMAN, cte="8bit"))
    assert read(b"%-10d\n%b<?xml?><plist/>" % (len(message), message), "7.emlx").text == read(message).text


@pytest.mark.parametrize(
    ("rest", "named"),
    [("Content-Type: message/partial; number=2\n\nVGhl\n", "split"), ("\n-----BEGIN PGP MESSAGE-----\n", "encrypted")],
)
def test_a_text_that_cannot_be_decoded_is_named(rest, named):
    assert named in read(HEAD + rest).unread
