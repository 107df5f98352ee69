"""Modelled time in copies, against time in kernels."""

from offloadlab.report.ledger import Summary
from offloadlab.report.pictures.canvas import BLUE, ORANGE, WIDTH, Canvas, Picture


def split_picture(summary: Summary) -> Picture:
    canvas, border = Canvas(), WIDTH * summary.copy_share
    canvas.box(0, 0, border, 18, ORANGE)
    canvas.box(border, 0, WIDTH - border, 18, BLUE)
    canvas.box(0, 26, 10, 10, ORANGE)
    canvas.text(16, 31, summary.copies, font_size=13)
    canvas.box(WIDTH - 10, 26, 10, 10, BLUE)
    canvas.text(WIDTH - 16, 31, summary.kernels, "end", font_size=13)
    return canvas.picture(42, f"Modelled time: {summary.elapsed}", f"{summary.copies}, {summary.kernels}.")
