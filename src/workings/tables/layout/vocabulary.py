"""Words that hint at what a row is. A word is evidence, and never enough alone to drop a row."""

import re


def _any_of(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


_SUM = (
    r"(?:(?:grand|sub|overall|sous)[- ]?)?tota(?:ls?|les?|ux|al|lt|is)|sum(?:me|ma)?|suma|somme"
    r"|(?:zwischen|end)summe|gesamt(?:summe|ergebnis|betrag)?|insgesamt|zusammen|razem|celkem"
    r"|toplam|yhteensä|összesen|итого|всего|[合总總小]\s*[计計]|総計|합계|총계|소계"
    r"|ogółem|ukupno|σύνολο|jumlah|i alt|разом"
)
# Enough of those words to find them quickly in a long column, once that is in lower case.
TOTAL_STEMS = [
    "tota",
    "sum",
    "somme",
    "gesamt",
    "zusammen",
    "razem",
    "celkem",
    "toplam",
    "yhteensä",
    "összesen",
    "итого",
    "всего",
    "计",
    "計",
    "계",
    "ogółem",
    "ukupno",
    "σύνολο",
    "jumlah",
    "i alt",
    "разом",
]
_TOTAL_ALONE = _any_of(rf"\W*(?:{_SUM})(?: général| general| geral)?\W*(?:\(.*\))?")
_TOTAL_WITHIN = _any_of(rf"\W*(?:{_SUM})\b.{{0,60}}|.{{0,60}}\b(?:{_SUM})\W*")

_MEAN = r"average|avg|mean|durchschnitt|mittelwert|moyenne|promedio|gemiddelde?|média|平均"
# These can be names too, so they count only under another summary.
MINOR_STATISTIC = _any_of(r"(?:median|count|min(?:imum)?|max(?:imum)?|std\.? ?dev\w*)\W*")
STATISTIC = _any_of(
    rf"(?:(?:annual|monthly|overall|weighted|period) )?(?:{_MEAN})(?: per .+| \(.+\))?\W*"
    r"|.{0,30}\b(?:(?:year|month|quarter)[- ]to[- ]date|ytd)\b.{0,30}"
    r"|(?:latest|last|past|previous|rolling|trailing) (?:\w+ )?(?:months|quarters?|weeks|years)\b.*"
    r"|(?:%|per ?cent\w*|annual|monthly|yoy) (?:change|growth|increase)\b.*"
    r"|(?:change|growth|difference) (?:on|from|since|over|vs|in %|\(?%).*|year[- ]on[- ]year.*"
    r"|(?:veränderung|variation|évolution|variación|variazione|variação|verandering)"
    r" (?:in|en|gegen\w*|ggü|zum|sur|par|annuel\w*|\w*anual|\(?%).*|kumuliert.*"
    r"|same (?:period|month|quarter)\b.*"
    r"|cumul(?:ative|ée?|ato)?\b.*"
    r"|acumulado.*|\d+ months (?:to|ended|ending) .*"
    r"|(?:number|no\.) of (?:transactions|rows|records)\W*"
)
# Beside these, "Last 3 months" is one period among others.
PERIOD = _any_of(r"today|yesterday|(?:this|last) (?:week|month|year)")
PART = _any_of(
    r"\W*(?:of which|o/w|thereof|including(?=\W*$|:)|davon|darunter|dont|del cual"
    r"|de (?:los|las) cuales|di cui|waarvan|dos quais|w tym|z toho|varav"
    r"|heraf|hvorav|josta|ebből|в том числе|из них)\b|\W*(?:うち|其中)"
)
BALANCE = _any_of(
    r"\W*(?:(?:opening|closing|beginning|ending|starting|previous|new|final|initial|start|end)"
    r" (?:\w+ )?balance(?:\W+(?:as|at|on|for|from|of|[bc]/?[fd]|\d+)\b.*| ?\(.*)?"
    r"|bal(?:ance|\.)?(?: (?:at|as|on|brought|carried|forward|from (?:prev|last|prior)\w*"
    r"|[bc]/?(?:fwd|[fd]))\b.*)?|(?:available|current|ledger) (?:balance|funds)"
    r"|saldo \w+ (?:ini|fina|ant)\w+.*"
    r"|(?:brought|carried) forward|\w+saldo\b.*"
    r"|(?:anfangs|end)bestand|(?:alter |neuer )?kontostand\b.*|(?:saldo)?vortrag|übertrag"
    r"|(?:\w+ )?(?:saldo|solde)(?: (?:ini\w+|fina\w+|ant\w+|précédent|pocz\w+|koń\w+|au|al|am"
    r"|per|em|do dia|d'ouverture|de clôture|créditeur|débiteur|a\w?tual|\d+)\b.*)?"
    r"|(?:входящий|исходящий) остаток.*|остаток на.*"
    r"|.{0,3}(?:残高|繰越|余额))\W*"
)
BALANCE_COLUMN = _any_of(r"\bbal\b|balance|saldo|solde|kontostand|bestand|остаток|残高|余额")
DESCRIPTION_COLUMN = _any_of(
    r"(?:\w+ )?(?:description|details|narrative|particulars|memo)|transaction|text"
    r"|verwendungszweck|buchungstext|beschreibung|libellé|concepto|descri\w+|omschrijving"
)
EVERYTHING = _any_of(
    r"(?:all|alle|tous|toutes|tod[oa]s|tutti)(?: \w+){0,2}|overall|ensemble|combined"
)
# With these beside "total", a label is no name of a firm or a product.
_GENERAL = _any_of(
    r"account|amount|annual|net|gross|final|running|year\w*|month\w*|period|invoice|order|report"
    r"|sales?|costs?|expenses?|revenues?|income|value|due|paid|spen[dt]\w*|items?|all|\w*\d\w*"
)

SOURCE = _any_of(
    r"(?:notes?|sources?|quellen?|fuentes?|fonte|bron|nota|hinweis|stand|legend|key) ?:"
)
REMARK = _any_of(
    rf"{SOURCE.pattern}"
    r"|(?:generated|exported|printed|created|prepared|data extracted|last updated|copyright"
    r"|end of|page \d+)\b|[*†‡©¹²³※注]|[(\[]\w[)\]]|\d\) |\(\d+ rows?|# |//|[-_=]{3}"
)
# The keys of an export's details, as in "Account,12345".
DETAIL = _any_of(
    r".{1,40}:|(?:account|konto|compte|cuenta|statement|report|customer|kunde)(?: ?\w+\.?)?"
    r"|iban|bic|bank|currency|währung|devise|period|zeitraum|from|to|von|bis|title|author|owner"
    r"|(?:\w+ )?(?:balance|saldo|solde)|(?:printed|created|generated|exported|prepared)\b.*"
)
# The same for the details of a series, which stand between its name and its values.
SERIES_DETAIL = _any_of(
    r"(?:pre)?units?|frequency|series\b.*|source\b.*|(?:data )?type|description|code|scale"
    r"|multiplier|einheit|unité|unidad|unità|eenheid|(?:next )?release\b.*|cdid|identifier"
)
LABEL_NAME = _any_of(r".*name|(?:.*[\W_])?(?:id|no|nr|item|part|product|code|label|key)\.?|#")
COLUMN_NAME = _any_of(
    r"(?:\w+[ _])?(?:name|id|code|type|category|status|role|team|group|title|description|notes?"
    r"|country|city|town|region|place|address|e-?mail|department|owner|item|product|task|colou?r"
    r"|customer|supplier|language|capital|ort|land|stadt|abteilung|rolle|nom|ville|pays|nombre"
    r"|ciudad|país|nome|naam)"
)
DATE_NAME = _any_of(r"(?:\w+ )?date|\w*datum|fecha")
TIME_NAME = _any_of(
    r".*\b(?:date|time|period|year|month|quarter|week|day|datum|jahr|monat|année|fecha|año|data)\b.*"
)
# What people write where a number is lacking.
NO_VALUE = _any_of(
    r"absent|excused|exempt|pending|tb[acd]|sick|ill|withdrawn|cancell?ed|closed|free|dn[fsq]|error"
    r"|failed|void|incomplete|late|krank|fehlt|entschuldigt|abwesend|ausente|assente|excusée?"
)
NO_ROWS = _any_of(r"(?:there (?:are|were) )?no \w+(?: .+)?|(?:keine|aucune?|geen|sin) \w+.*")
NOTES_SHEET = _any_of(
    r"\W*(?:(?:foot)?notes?|read ?me|about|info\w*|legend\w*|definitions?|glossary|meta ?data"
    r"|(?:data )?dictionary|cover\w*|contents|instructions|methodology|hinweise|erläuterungen"
    r"|anmerkungen|notas|remarques|lisez.moi|toelichting)\W*"
)


def is_totals_label(cell: str) -> bool:
    """Whether a cell says "Total" or "North total". So does "Total Tools Ltd"."""
    return len(cell) < 100 and bool(_TOTAL_WITHIN.fullmatch(cell))


def is_bare_totals_label(cell: str) -> bool:
    """Whether a cell says "Total" and no more."""
    return len(cell) < 100 and bool(_TOTAL_ALONE.fullmatch(cell))


def could_be_name(label: str, columns: list[str]) -> bool:
    """Whether a label with "total" in it has a proper name too, as "Colgate Total" has."""
    named = set(re.findall(r"\w+", " ".join(columns).casefold()))
    return any(
        word.istitle() and word.casefold() not in named
        for word in re.findall(r"\w+", label)
        if not (is_totals_label(word) or says(_GENERAL, word) or word == "Grand")
    )


def says(words: re.Pattern[str], cell: str) -> bool:
    """Whether all of a short cell is among these words."""
    return len(cell) < 100 and bool(words.fullmatch(cell))


def is_sentence(cell: str) -> bool:
    return len(cell.split()) > 6 or ": " in cell
