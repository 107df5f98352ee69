"""The two sides of a race."""

from offloadlab.findings import Side
from offloadlab.report.pictures.canvas import (
    BLUE,
    CHARACTER_WIDTH,
    INK,
    ORANGE,
    RED,
    WIDTH,
    Canvas,
    Picture,
    shortened,
)
from offloadlab.report.wording import source_line

_BOX_WIDTH, _BOX_HEIGHT, _GAP, _ELEMENT = 460, 46, 30, 570


def _deed(side: Side) -> str:
    return f"{side.who} {side.verb}" + (f" on line {side.place.line}" if side.place else "")


def race_picture(sides: list[Side]) -> Picture:
    canvas, middle = Canvas(), 1 + _BOX_HEIGHT + _GAP / 2
    for index, (side, colour) in enumerate(zip(sides, (BLUE, ORANGE), strict=False)):
        top = 1 + index * (_BOX_HEIGHT + _GAP)
        canvas.box(1, top, _BOX_WIDTH, _BOX_HEIGHT, colour, 0.15, stroke=colour, rx=4)
        canvas.text(12, top + 13, shortened(_deed(side), _BOX_WIDTH - 20), font_weight="bold")
        canvas.code(12, top + 32, source_line(side.place), _BOX_WIDTH - 20)
        thread, element = (_BOX_WIDTH + 5, top + _BOX_HEIGHT / 2), (_ELEMENT - 4, middle + 18 * index - 9)
        bend = (thread[0] + element[0]) / 2
        canvas.line(thread, (bend, thread[1]), (bend, element[1]), element, colour=colour, stroke_width=2)
        # The arrow points the way that the data goes.
        (x, y), back = (thread, 8) if side.verb == "reads" else (element, -8)
        canvas.line((x + back, y - 5), (x, y), (x + back, y + 5), colour=colour, stroke_width=2)
    canvas.text(_BOX_WIDTH / 2, middle, "either can come first", "middle", font_style="italic")
    for start in (1, _BOX_WIDTH - 150):
        canvas.line((start, middle), (start + 150, middle), colour=INK, opacity=0.5, stroke_dasharray="4 4")
    name = sides[0].what.replace("`", "")
    width = min(len(name) * CHARACTER_WIDTH + 24, WIDTH - _ELEMENT - 1)
    canvas.box(_ELEMENT, middle - 20, width, 40, RED, 0.2, stroke=RED, rx=4)
    canvas.code(_ELEMENT + width / 2, middle, name, width - 8, "middle")
    caption = f"Nothing orders these two: {', and '.join(map(_deed, sides))}."
    return canvas.picture(2 * _BOX_HEIGHT + _GAP + 2, f"Both sides touch {sides[0].what}", caption)
