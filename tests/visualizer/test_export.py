import csv
import io

import numpy as np
import pytest
from PIL import Image

from visualizer.export import available, export
from visualizer.export.documents import as_csv


def rows_of(data):
    return list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"))))


@pytest.mark.parametrize("link", ["", "run=acrobot&moment=20"])
def test_the_gif_moves(session_at, link):
    subject = session_at(link).subject()
    image = Image.open(io.BytesIO(export(subject, "gif")))
    first = np.array(image.convert("RGB"))[:260]
    image.seek(image.n_frames - 1)
    assert image.n_frames > 20
    assert (first != np.array(image.convert("RGB"))[:260]).any()


def test_the_csv_holds_the_numbers_on_the_screen(session_at):
    subject = session_at().subject()
    row = rows_of(export(subject, "csv"))[10]
    shown = subject.view.player.numbers[10][2]
    assert [f"{np.degrees(float(row[f'{world}_pole_angle'])):.2f}" for world in ("real", "imagined")] == shown[1:3]


def test_comparison_downloads_carry_seeds_and_settings(session_at):
    subject = session_at("page=compare&group=table").subject()
    assert ("k=64 d=40 n=100", "19") in {(row["changes"], row["seed"]) for row in rows_of(export(subject, "csv"))}
    assert "cartpole paper k=64: seeds 0, 1, 2" in export(subject, "svg").decode()
    assert "gif" not in available(subject)


@pytest.mark.parametrize("link", ["", "page=train&moment=67", "page=inspect&view=map"])
def test_charts_as_png(session_at, link):
    assert Image.open(io.BytesIO(export(session_at(link).subject(), "png"))).width > 1000


def test_text_stays_text_in_a_spreadsheet():
    assert as_csv([["=1+1", " @a", -1.5, "", "b"]]).decode("utf-8-sig") == "'=1+1,' @a,-1.5,,b\r\n"
