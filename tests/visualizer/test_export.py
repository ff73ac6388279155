import csv
import io

import numpy as np
import pytest
from PIL import Image

from visualizer.export import Figure, available, export
from visualizer.export.tables import as_csv


def rows_of(data):
    return list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"))))


@pytest.mark.parametrize("link", ["", "run=acrobot&moment=20"])
def test_the_gif_moves(session_at, link):
    figure = Figure.of(session_at(link))
    image = Image.open(io.BytesIO(export(figure, "gif")))
    first = np.array(image.convert("RGB"))[:340]
    image.seek(image.n_frames - 1)
    assert image.n_frames > 20
    assert (first != np.array(image.convert("RGB"))[:340]).any()


def last_frame(session):
    image = Image.open(io.BytesIO(export(Figure.of(session), "gif")))
    image.seek(image.n_frames - 1)
    return np.array(image.convert("RGB")).astype(int)


@pytest.mark.slow
def test_a_gifs_long_text_wraps_inside_it(session_at):
    forced = ",".join(f"{step}:{step % 2}" for step in range(60))
    short, long = (last_frame(session_at(f"moment=67&forced={text}")) for text in ("0:0", forced))
    assert len(long) > len(short)
    assert long[:, -12:].min() > 235 < long[-6:].min()


def test_an_overlay_gif_shows_the_real_cart_under_an_exact_imagined_one(session_at):
    picture = last_frame(session_at("moment=67&overlay=1&mode=one-step"))[100:300]
    assert (picture[..., 2] - picture[..., 0] > 120).sum() > 4000


def test_comparison_downloads_carry_seeds_and_settings(session_at):
    figure = Figure.of(session_at("page=compare&group=table"))
    assert ("k=64 d=40 n=100", "19") in {(row["changes"], row["seed"]) for row in rows_of(export(figure, "csv"))}
    assert "cartpole paper k=64: seeds 0-49" in export(figure, "svg").decode()
    assert "gif" not in available(figure)


@pytest.mark.parametrize("link", ["", "page=train&moment=67", "page=inspect&view=map"])
def test_charts_as_png(session_at, link):
    assert Image.open(io.BytesIO(export(Figure.of(session_at(link)), "png"))).width > 1000


def test_text_stays_text_in_a_spreadsheet():
    assert as_csv([["=1+1", " @a", -1.5, "", "b"]]).decode("utf-8-sig") == "'=1+1,' @a,-1.5,,b\r\n"
