import pytest

from embryomap.errors import InputError
from embryomap.io.sheets.samples import read_sheet


def sheet(folder, header, *rows):
    for name in "ab":
        (folder / f"{name}.png").touch()
    (folder / "s.csv").write_text("\n".join([f"image,gene,{header}", *rows]))
    return read_sheet(folder / "s.csv")


def test_statements_take_their_usual_spellings_and_hold_for_the_embryo(tmp_path):
    rows = "a.png,x,1,Bottom,Dark field", "a.png,y,2,,", "b.png,x,1,,DIC"
    samples = sheet(tmp_path, "channel,Anterior,kind", *rows)
    assert list(samples["anterior"]) == ["down", "down", ""]
    assert list(samples["kind"]) == ["dark-field", "dark-field", "bright-field"]


def test_a_column_that_means_nothing_to_us_stays_a_note(tmp_path, caplog):
    samples = sheet(tmp_path, "dye,dorsal", "a.png,x,Alexa 488,weak")
    assert list(samples.iloc[0][["dye", "sheet:dye", "sheet:dorsal"]]) == ["", "Alexa 488", "weak"]
    assert 'the dye "Alexa 488" is not one of' in caplog.text


def test_dyes_tell_the_rows_of_a_double_stain_apart(tmp_path):
    samples = sheet(tmp_path, "dye", "a.png,x,dab", "a.png,y,NBT", "b.png,x,DAB")
    assert list(samples["channel"]) == ["DAB", "NBT/BCIP", ""]


@pytest.mark.parametrize(
    ("second", "message"), [("dwon,", '"dwon" is not one of'), ("up,down", "along one line")]
)
def test_a_slip_among_directions_is_refused(tmp_path, second, message):
    with pytest.raises(InputError, match=message):
        sheet(tmp_path, "anterior,dorsal", "a.png,x,down,", f"b.png,x,{second}")
