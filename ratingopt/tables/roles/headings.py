"""What a heading's words say that its column holds, in the languages that analysts' tables come in."""

import re

from ratingopt.runtime.cell_text import plain


def _terms(text: str) -> frozenset[str]:
    return frozenset(text.split())


# English; German, French, Spanish, Portuguese, Italian, Dutch and Polish; Russian; Japanese, Chinese, Korean.
FIRM = _terms("""
    firm company issuer obligor borrower customer client entity corporation counterparty debtor
    symbol ticker isin cusip sedol lei cik gvkey permno duns
    firma unternehmen emittent kunde kunden firmen entreprise société émetteur empresa emisor cliente azienda
    impresa società bedrijf spółka siren cif cnpj nip regon krs
    компания компании организация организации предприятие предприятия эмитент заемщик заёмщик инн огрн окпо
    会社 企業 社名 銘柄 証券 発行体 法人 取引先 公司 企业 证券 股票 회사 기업 종목 업체 거래소 사업자 법인
""")
# These make a code of a column at either end of its heading.
CODE = _terms("""
    id code sic naics nace gics isic zip postcode isin cusip cik gvkey permno duns
    kennung código codigo codice kod siren siret cnpj cnae ateco naf nip regon krs pkd
    код инн огрн окпо оквэд кпп コード 番号 代码 代碼 编号 編號 序号 코드 번호 순번
""")
# These do so only at its end: "Registry number" is a code, and "Number of staff" is not.
LABEL = CODE | _terms("""
    name no nr num number key row identifier cd nummer nom nombre nome numéro número numero numer lp
    номер название наименование 名 名称 명
""")
GROUP = _terms("""
    sic naics nace gics isic zip postcode sector industry subsector country region state city agency analyst
    type
    branche sektor land secteur pays país pais setor settore branża naf cnae ateco pkd
    отрасль отрасли регион страна город оквэд 業種 産業 地域 行业 地区 업종 산업 지역
""")
PERIOD = _terms("""
    date year fy fyear yr period quarter month datadate datum stichtag jahr geschäftsjahr année annee exercice
    fecha año ejercicio ano anno jaar rok дата год период квартал
    日付 年月日 年月 年度 決算期 決算日 基準日 日期 年份 연도 년도 일자 날짜 기준일 결산일 결산월
""")
PART_OF_YEAR = _terms("""
    quarter qtr fqtr month fyr quartal monat trimestre mois mes mês mese kwartał miesiąc квартал месяц
    四半期 決算月 季度 月份 분기 결산월
""")
# These change nothing beside the words above.
FILLERS = _terms("of the parent legal rated de du des der la del di da")
# A date of one of these is not the date of the row.
EVENT = _terms("""
    founded founding foundation established incorporated incorporation birth ipo listing maturity default
    bankruptcy registration next expiry
    gründung création основания регистрации 設立 成立 설립 상장
""")
RATING = _terms("""
    rating ratings grade notch moody moodys fitch risk
    ratingklasse ratingnote bonität notation calificación рейтинг 格付 格付け 评级 評級 등급
""")
# Text under one of these comes from whoever gave the rating, or from whoever prepared the table.
SOURCE = _terms("""
    agency rater analyst outlook creditwatch comment comments remark remarks fold
    agentur ausblick agence agencia agenzia агентство 見通し 方向性 機関 展望 机构 전망 평가사
""")
# Lenders may not judge people by these in many countries.
PERSONAL = _terms("""
    sex gender race ethnicity ethnic religion marital marriage nationality disability
    geschlecht sexe sexo sesso płeć пол 性別 性别 성별
""")
TOTAL = _terms("""
    total totals subtotal sum average avg mean median count min max minimum maximum stdev std
    summe gesamt mittelwert moyenne promedio totale razem итого всего среднее 合計 計 平均 合计 总计 합계 평균
""")

# Chinese, Japanese and Korean put no spaces between these words.
_UNSPACED = re.compile(r"[\u3040-\u9fff\uac00-\ud7af]")
_TERMS = FIRM | LABEL | GROUP | PERIOD | EVENT | PART_OF_YEAR | RATING | SOURCE | PERSONAL
_JOINED = re.compile("|".join(sorted(filter(_UNSPACED.match, _TERMS), key=len, reverse=True)))
# German joins them too, as in Kundennummer.
_COMPOUND = re.compile(r"(?<=\w{3})(?:nummer|code)\b")


def words_of(heading: str) -> list[str]:
    """Return the words of `heading` in lower case, without what stands in brackets, which is a unit."""
    text = plain(re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", heading))
    text = re.sub(r"(?<=.)[(\[].*?[)\]]", " ", text)
    return re.findall(r"[^\W\d_]+", _COMPOUND.sub(r" \g<0>", _JOINED.sub(r" \g<0> ", text)))


def names_firms(words: list[str]) -> bool:
    """Return whether `words` name firms, as "Name of issuer" does and "Age of firm" does not."""
    return not FIRM.isdisjoint(words) and (FIRM | LABEL | FILLERS).issuperset(words)


def names_a_code(words: list[str]) -> bool:
    """Return whether `words` name a code, as "Industry code" does and "Income per zip code" does not."""
    return bool(words) and (words[0] in CODE or words[-1] in CODE) and not _is_measure(words)


def names_labels(words: list[str]) -> bool:
    """Whether the whole heading names firms or groups of them, as "Customer No." and "Industry" do."""
    # In English, Land is an amount.
    return not (FILLERS | {"land"}).issuperset(words) and (FIRM | LABEL | GROUP | FILLERS).issuperset(words)


def names_dates(words: list[str]) -> bool:
    """Return whether `words` name dates, as "Closing date" does and "Sales to date" does not."""
    dated = words[-1:] == ["date"] or words[:2] == ["date", "of"]
    return bool(words) and (PERIOD.issuperset(words) or (dated and not _is_measure(words)))


def _is_measure(words: list[str]) -> bool:
    return not {"per", "to", "by", "vs", "ratio", "rate", "margin", "growth"}.isdisjoint(words)
