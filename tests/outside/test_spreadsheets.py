"""LibreOffice Calc reads what skirmish writes, and writes what skirmish reads.

What Calc made of a file is seen by having it save that as a workbook.
"""

import csv
import json
import re
import subprocess
from pathlib import Path

import openpyxl
import pytest
from product import DUEL, SKIRMISH, csv_bytes, installed, skirmish

NAMES = ["=1+1", "+2*3", "-4+1", "@SUM(1;2)", 'Übung; "Drache", 竜']
KNOB_TEXTS = ["=1+1", "@SUM(1)", "+A1", "-A1", "größer 竜"]
COMMANDS = {
    "run": ["run", "fights"],
    "sweep": [
        *["sweep", "fights/0.toml", "--vary", "moves.slash.accuracy=0.75,0.9"],
        *["--vary", "description=" + ",".join(KNOB_TEXTS)],
    ],
}
RATE = re.compile(r"(^|[_.])(rate|share|uptime)(_low|_high)?$")
# The tokens: separator, quote, encoding, first line, column types, language, quoted fields as text, detect
# special numbers, four that do not matter here, and evaluate formulas.
CSV_IMPORT = "Text - txt - csv (StarCalc):{},34,76,1,,{},false,true,false,false,false,0,true"
LOCALES = {"point": CSV_IMPORT.format(ord(","), 1033), "comma": CSV_IMPORT.format(ord(";"), 1031)}
GERMAN_PROFILE = """<?xml version="1.0" encoding="UTF-8"?>
<oor:items xmlns:oor="http://openoffice.org/2001/registry">
<item oor:path="/org.openoffice.Setup/L10N">
<prop oor:name="ooSetupSystemLocale" oor:op="fuse"><value>de-DE</value></prop>
</item>
</oor:items>
"""


def convert(profile, files, to, folder, *flags):
    command = [installed("soffice"), f"-env:UserInstallation={profile.as_uri()}", "--headless", *flags]
    subprocess.run([*command, "--convert-to", to, "--outdir", folder, *files], check=True, timeout=300)
    return [folder / f"{file.stem}.{to.split(':')[0]}" for file in files]


@pytest.fixture(scope="module")
def profile(tmp_path_factory):
    return tmp_path_factory.mktemp("profile")


@pytest.fixture(scope="module")
def read_in_calc(tmp_path_factory, profile):
    def read(files, *flags):
        saved = convert(profile, files, "xlsx", tmp_path_factory.mktemp("saved"), *flags)
        return {file.stem: openpyxl.load_workbook(file) for file in saved}

    return read


@pytest.fixture(scope="module", params=COMMANDS)
def write(request, tmp_path_factory):
    home = tmp_path_factory.mktemp(request.param)
    (home / "fights").mkdir()
    for at, name in enumerate(NAMES):
        text = f"name = '{name}'\n" + DUEL.read_text().replace("heroes", "héros")
        (home / f"fights/{at}.toml").write_text(text.partition("[expect]")[0], "utf-8")

    def write(folder, *flags):
        skirmish(*COMMANDS[request.param], "-n", 300, "--out", folder, *flags, cwd=home)
        return home / folder

    return write


@pytest.fixture(scope="module")
def plain(write):
    """The rows of each table. baseline.csv is for skirmish alone, and always plain."""
    files = [file for file in write("plain").glob("*.csv") if file.name != "baseline.csv"]
    return {file.stem: list(csv.reader(file.read_text("utf-8").splitlines())) for file in files}


def assert_same(sheet, rows, guard):
    """`guard` is what stands before a text that begins like a formula."""
    assert (sheet.max_row, sheet.max_column) == (len(rows), len(rows[0]))
    for cells, fields in zip(sheet.iter_rows(), rows, strict=True):
        for cell, field in zip(cells, fields, strict=True):
            if not field:
                assert cell.value is None, cell
            elif re.fullmatch(r"-?\d+(\.\d+)?", field):
                # Calc saves 15 digits.
                assert (cell.data_type, cell.value) == ("n", pytest.approx(float(field), rel=1e-14, abs=0))
            else:
                assert (cell.data_type, cell.value) == ("s", re.sub("^'", guard, field)), cell


def assert_words_survive(sheet, guard):
    columns = {column[0]: {*column[1:]} for column in sheet.iter_cols(values_only=True)}
    column, words = ("description", KNOB_TEXTS) if "description" in columns else ("scenario", NAMES)
    assert columns[column] == {guard + word if word[0] in "=+-@" else word for word in words}
    assert "héros" in columns["outcome"]


@pytest.mark.parametrize("mark", LOCALES)
def test_calc_would_run_a_bare_formula_and_minds_the_decimal_mark(read_in_calc, tmp_path, mark):
    (tmp_path / "bare.csv").write_text('=1+1\n"0,5"\n')
    sheet = read_in_calc([tmp_path / "bare.csv"], f"--infilter={LOCALES[mark]}")["bare"].active
    assert sheet["A1"].data_type == "f"
    assert sheet["A2"].value == {"point": "0,5", "comma": 0.5}[mark]


@pytest.mark.parametrize("mark", LOCALES)
def test_excel_csv_reads_as_the_plain_one(read_in_calc, write, plain, mark):
    folder = write(mark, "--excel", mark)
    books = read_in_calc([folder / f"{name}.csv" for name in plain], f"--infilter={LOCALES[mark]}")
    for name, rows in plain.items():
        assert_same(books[name].active, rows, guard="'")
    assert_words_survive(books["win_rates"].active, guard="'")


def test_the_workbook_reads_as_the_plain_csv(read_in_calc, write, plain):
    book = read_in_calc([write("workbook", "--xlsx") / "report.xlsx"])["report"]
    assert sorted(book.sheetnames) == sorted(plain)
    assert_words_survive(book["win_rates"], guard="")
    for name, rows in plain.items():
        sheet = book[name]
        assert_same(sheet, rows, guard="")
        assert sheet.auto_filter.ref == sheet.dimensions, name
        for header, *cells in sheet.iter_cols():
            formats = {cell.number_format for cell in cells if cell.value is not None}
            assert formats <= {"0.00%" if RATE.search(header.value) else "General"}, (name, header.value)


def test_the_workbook_s_headers_are_frozen(profile, write, plain):
    script, book = Path(__file__).with_name("frozen_rows.py"), write("workbook", "--xlsx") / "report.xlsx"
    said = subprocess.check_output(["/usr/bin/python3", script, profile.as_uri(), book.as_uri()], timeout=300)
    assert json.loads(said) == dict.fromkeys(plain, 1)


CLEAN_ROSTER = """\
name,hp,stats.atk,stats.aim,stats.elite,moves
rächer,1250,112.5,0.85,true,hieb|stoß
wächter,2500,37.125,0.625,false,hieb
"""
# Each cell with its format, as a designer would keep them.
KEPT_ROSTER = [
    ["name", "hp", "stats.atk", "stats.aim", "stats.elite", "moves", "#Notiz"],
    ["rächer", 1250, 112.5, (0.85, "0%"), "true", "hieb|stoß", 'schnell; "zu" stark'],
    ["wächter", ("=2*B2", "#,##0.00"), 37.125, (0.625, "0.0%"), "false", "hieb", "zwei\nZeilen"],
]
TRUTH_VALUES = {"E2": (True, "General"), "E3": (False, "General")}
THOUSANDS = {"B2": (1250, "#,##0")}
ROSTER_FIGHT = """
teams = [{ name = "links", units = ["rächer"] }, { name = "rechts", units = ["wächter"] }]
moves.hieb = { accuracy = "self.aim", damage = "self.atk * d4" }
moves."stoß" = { cooldown = 2, damage = "if(self.elite, 300, 100)" }

[[sheets]]
into = "units"
"""


def german_csv(separator, encoding=76):
    """Cells are saved as they are shown. 76 is UTF-8, and 1 is Windows-1252."""
    return f"csv:Text - txt - csv (StarCalc):{ord(separator)},34,{encoding},1,,1031,false,true,true"


@pytest.fixture(scope="module")
def save_in_german(tmp_path_factory):
    profile = tmp_path_factory.mktemp("german")
    (profile / "user").mkdir()
    (profile / "user/registrymodifications.xcu").write_text(GERMAN_PROFILE)

    def save(to, changes):
        book, home = openpyxl.Workbook(), tmp_path_factory.mktemp("roster")
        rows = enumerate(KEPT_ROSTER, 1)
        cells = {f"{'ABCDEFG'[at]}{row}": cell for row, own in rows for at, cell in enumerate(own)}
        for place, cell in (cells | changes).items():
            value, style = cell if isinstance(cell, tuple) else (cell, "General")
            book.active[place].value, book.active[place].number_format = value, style
        book.save(home / "roster.xlsx")
        return convert(profile, [home / "roster.xlsx"], to, home / "saved")[0]

    return save


def play_roster(roster):
    """The reports, or else why it was refused."""
    (roster.parent / "fight.toml").write_text(f'{ROSTER_FIGHT}file = "{roster.name}"\n', "utf-8")
    command = [SKIRMISH, "run", "fight.toml", "-n", "1000", "--out", "out"]
    done = subprocess.run(command, cwd=roster.parent, capture_output=True, text=True, check=False)
    return done.stderr if done.returncode == 2 else csv_bytes(roster.parent / "out")


@pytest.fixture
def clean(tmp_path):
    (tmp_path / "clean.csv").write_text(CLEAN_ROSTER, "utf-8")
    reports = play_roster(tmp_path / "clean.csv")
    assert isinstance(reports, dict), reports
    return reports


@pytest.mark.parametrize("kind", ["xlsx", "xls", "ods"])
def test_a_workbook_saved_in_german_reads_as_the_clean_roster(save_in_german, clean, kind):
    assert play_roster(save_in_german(kind, TRUTH_VALUES | THOUSANDS)) == clean


@pytest.mark.parametrize("separator", ";,")
def test_csv_saved_in_german_reads_as_the_clean_roster(save_in_german, clean, separator):
    saved = save_in_german(german_csv(separator), {})
    assert all(german in saved.read_text("utf-8") for german in ["2.500,00", "37,125", "62,5"])
    assert play_roster(saved) == clean


@pytest.mark.parametrize(
    ("encoding", "changes", "written", "complaint"),
    [
        (76, TRUTH_VALUES, b"WAHR", "WAHR"),
        (76, THOUSANDS, b"1.250", "ambiguous"),
        (1, {}, b"r\xe4cher", "UTF-8"),
    ],
    ids=["truth values", "thousands", "Windows-1252"],
)
def test_doubtful_csv_is_never_misread(save_in_german, clean, encoding, changes, written, complaint):
    saved = save_in_german(german_csv(";", encoding), changes)
    assert written in saved.read_bytes()
    result = play_roster(saved)
    assert complaint in result if isinstance(result, str) else result == clean
