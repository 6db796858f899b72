"""Text in the encodings that people's programs write."""

import pytest

from workings import UsageError

GERMAN = "Gebühr für Überweisung, Bäckerei Müller, Getränke 5 €, Rückzahlung, Straße, Köln Süd"
RUSSIAN = "Оплата товаров, Перевод на карту, Заработная плата, Москва, Возврат покупки"
STATEMENTS = [
    *[(name, GERMAN) for name in ("cp1252", "utf-8", "utf-8-sig", "utf-16", "utf-32")],
    *[(name, GERMAN) for name in ("utf-16-le", "utf-16-be")],
    ("cp1252", "Prélèvement électricité, Café de la Gare, Dépôt d’espèces, Marché à Noël, Crème"),
    ("cp1252", "Transferência, São João, Comissão de manutenção, Farmácia, Cartão de crédito"),
    ("cp1250", "Przelew przychodzący, Opłata za kartę, Łódź, Wpłata własna, Zakupy spożywcze"),
    ("cp1250", "Příchozí platba, Výběr z bankomatu, Plzeň, Poplatek za vedení účtu, Třebíč"),
    ("cp1254", "Maaş ödemesi, Alışveriş, Doğalgaz faturası, Eskişehir, Kredi kartı işlemi"),
    ("cp1251", RUSSIAN),
    ("cp1253", "Πληρωμή λογαριασμού, Ανάληψη μετρητών, Αθήνα, Μεταφορά σε τρίτους, Κατάθεση"),
    ("gbk", "工资收入, 北京超市购物, 信用卡还款, 银行转账手续费, 上海分公司销售额"),
    ("cp932", "給与振込, 東京のスーパーで買い物, 電気料金の引き落とし, りんご, 売上"),
    ("cp949", "급여 입금, 서울 편의점 결제, 전기 요금 자동이체, 부산 지점, 카드 대금"),
    ("big5", "薪資轉帳, 台北超市購物, 信用卡繳款, 銀行手續費, 高雄分公司銷售額"),
]


def statement(texts):
    return "text;amount\r\n" + "".join(f"{text};{n}\r\n" for n, text in enumerate(texts))


@pytest.mark.parametrize(("encoding", "words"), STATEMENTS)
def test_a_statement_of_ordinary_length(read, values, encoding, words):
    texts = words.split(", ") * 6
    table = read(statement(texts).encode(encoding))
    assert values(table)["text"] == texts
    assert table.options["detected"]["encoding"] in table.summary


@pytest.mark.parametrize(
    ("encoding", "words"), [("utf-8", GERMAN), ("cp1252", GERMAN), ("cp1251", RUSSIAN)]
)
def test_the_first_letter_outside_ascii_may_come_late(read, values, encoding, words):
    texts = ["card payment"] * 70_000 + words.split(", ")
    assert values(read(statement(texts).encode(encoding)))["text"] == texts


@pytest.mark.parametrize("encoding", ["cp850", "mac-roman"])
def test_an_encoding_that_was_named_or_stored_is_kept(read, values, encoding):
    texts = ["Müller", "Größe", "Käse"]
    content = statement(texts).encode(encoding)
    table = read(content, encoding=encoding)
    assert values(table)["text"] == texts and encoding in table.summary
    stored = table.options | {"version": 1, "given": {}, "carried": {"encoding": encoding}}
    assert values(read(content, like=stored))["text"] == texts
    assert values(read(statement(texts), like=stored))["text"] == texts


def test_a_record_of_a_file_with_two_encodings_replays(read, values):
    content = "drink,cups\ncafé,3\n".encode() + "thé,2\n".encode("cp1252")
    stored = {"version": 1, "sha256": read(content).sha256, "given": {}, "detected": {}}
    table = read(content, like=stored | {"carried": {"encoding": "utf-8"}})
    assert values(table)["drink"] == ["café", "thé"]


def test_a_wrong_encoding_is_explained(read):
    with pytest.raises(UsageError, match=r"not valid utf-8.*--encoding"):
        read(statement(["Müller"]).encode("cp1252"), encoding="utf-8")
