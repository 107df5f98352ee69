"""The few shapes that pictures are made of."""

from dataclasses import dataclass

from markupsafe import Markup

from offloadlab.report.wording import printable

WIDTH = 760
# Mid-tones that show on white and on black, and stay apart for colour-blind readers.
BLUE, ORANGE, RED, PURPLE = "#3d8bdc", "#e08a1e", "#e0524d", "#a074d6"
INK = "currentColor"
CHARACTER_WIDTH = 7.3
_MONOSPACE = "ui-monospace, Menlo, Consolas, 'DejaVu Sans Mono', monospace"


@dataclass(frozen=True)
class Picture:
    """`caption` says in words what the picture shows, and is its alt text too."""

    title: str
    caption: str
    svg: Markup


def shortened(text: str, width: float) -> str:
    room = int(width / CHARACTER_WIDTH)
    return text if len(text) <= room else text[: room - 1] + "…"


def _element(name: str, content: str = "", /, **attributes: str | float) -> Markup:
    pairs = Markup().join(
        Markup(' {}="{}"').format(
            key.replace("_", "-"), printable(value) if isinstance(value, str) else round(value, 2)
        )
        for key, value in attributes.items()
    )
    return Markup("<{0}{1}>{2}</{0}>").format(name, pairs, content)


class Canvas:
    def __init__(self) -> None:
        self._shapes: list[Markup] = []

    def box(
        self,
        x: float,
        y: float,
        width: float,
        height: float,
        colour: str,
        opacity: float = 1,
        **style: str | float,
    ) -> None:
        self._shapes.append(
            _element("rect", x=x, y=y, width=width, height=height, fill=colour, fill_opacity=opacity, **style)
        )

    def line(
        self, *points: tuple[float, float], colour: str = INK, opacity: float = 1, **style: str | float
    ) -> None:
        path = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
        self._shapes.append(
            _element("polyline", points=path, fill="none", stroke=colour, stroke_opacity=opacity, **style)
        )

    def dot(self, x: float, y: float, radius: float, colour: str, opacity: float = 1) -> None:
        self._shapes.append(_element("circle", cx=x, cy=y, r=radius, fill=colour, fill_opacity=opacity))

    def text(self, x: float, y: float, words: object, anchor: str = "start", **style: str | float) -> None:
        """`y` is the middle of the letters."""
        self._shapes.append(_element("text", printable(words), x=x, y=y + 4, text_anchor=anchor, **style))

    def note(self, x: float, y: float, words: object, anchor: str = "start") -> None:
        self.text(x, y, words, anchor, font_size=11, fill_opacity=0.75)

    def code(self, x: float, y: float, words: str, width: float, anchor: str = "start") -> None:
        self.text(x, y, shortened(words, width), anchor, font_family=_MONOSPACE)

    def picture(self, height: float, title: str, caption: str) -> Picture:
        svg = _element(
            "svg",
            Markup().join(self._shapes),
            viewBox=f"0 0 {WIDTH} {height:.0f}",
            width=WIDTH,
            role="img",
            aria_label=f"{title}. {caption}".replace("`", ""),
            fill=INK,
            font_size=12,
            style="max-width:100%;height:auto",
        )
        return Picture(title, caption, svg)
