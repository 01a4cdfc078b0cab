"""The model reaches code, and the tables of every kind of workbook."""

from email.message import EmailMessage

from support.binary_files import sales_xlsb
from support.office_samples import sample
from support.servers import Reply, navigate, prompt_of


async def test_sql_sums_the_stored_numbers_of_each_workbook(ask, model, corpus):
    mail = EmailMessage()
    mail.add_attachment(sample("sales.ods"), maintype="application", subtype="octet-stream", filename="sales.ods")
    files = {"a.xls": sample("sales.xls"), "b.ods": sample("sales.ods"), "c.xlsb": sales_xlsb(), "d.eml": bytes(mail)}
    for name, data in files.items():
        (corpus / name).write_bytes(data)
    code = f"""[str(sql(f'select sum(price) s from "{{name}}#Sales"')[0]['s']) for name in {list(files)}]"""
    model.script = [Reply(calls=[("compute", {"code": code})]), "Answer: done"]
    await ask(corpus=corpus, checker="lexical")
    assert "['1229.9', '1229.9', '1229.567', '1229.9']" in prompt_of(model.requests[-1])


async def test_a_code_files_name_is_not_taken_for_a_host(ask, model, corpus):
    (corpus / "src").mkdir()
    (corpus / "src/tolls.py").write_text("TOLL_PER_TON = 45")
    model.script = [navigate("tolls.py"), "Answer: done"]
    await ask(corpus=corpus, checker="lexical")
    assert "TOLL_PER_TON = 45" in prompt_of(model.requests[-1])
