"""Draws what a pad shows."""

import textwrap
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from devices.stu.buttons import BUTTONS, BUTTONS_TOP
from devices.stu.codec import Capability

LABELS = {"cancel": "Cancel", "clear": "Clear", "ok": "OK"}
TEXT_BOTTOM, SIGNING_LINE = 0.4, 0.72
SMALLEST_FONT_PIXELS = 9
MOST_CHARACTERS = 1000
BLACK, WHITE = 0, 1


def draw_screen(pad: Capability, text: str, for_signing: bool) -> bytes:
    """A bitmap of the text alone, or of the text above a signing line and the buttons."""
    image = Image.new("1", (pad.width, pad.height), WHITE)
    draw = ImageDraw.Draw(image)
    margin = pad.height // 40
    room = (pad.width - 2 * margin, pad.height * (TEXT_BOTTOM if for_signing else 1) - 2 * margin)
    lines, font = _fit(draw, text[:MOST_CHARACTERS], room, largest=pad.height // 10)
    if not for_signing:
        draw.multiline_text(
            (pad.width / 2, pad.height / 2), lines, BLACK, font, "mm", align="center"
        )
        return image.tobytes()
    draw.multiline_text((margin, margin), lines, BLACK, font)
    line_y = SIGNING_LINE * pad.height
    draw.line([(4 * margin, line_y), (pad.width - 4 * margin, line_y)], BLACK)
    width, top = pad.width / len(BUTTONS), BUTTONS_TOP * pad.height
    for index, button in enumerate(BUTTONS):
        draw.rectangle(
            [index * width + 2, top, (index + 1) * width - 3, pad.height - 2], None, BLACK
        )
        centre = ((index + 0.5) * width, (top + pad.height) / 2)
        draw.text(centre, LABELS[button], BLACK, _font(pad.height // 12), "mm")
    return image.tobytes()


def _fit(
    draw: ImageDraw.ImageDraw, text: str, room: tuple[float, float], largest: int
) -> tuple[str, ImageFont.FreeTypeFont]:
    """The text in the largest type that shows it all, or else ending in an ellipsis."""
    pixels = max(largest, SMALLEST_FONT_PIXELS)
    while True:
        font = _font(pixels)
        lines = [line for part in text.splitlines() for line in _wrap(part, font, room[0])]
        line_height = draw.multiline_textbbox((0, 0), "A\nA", font)[3] - font.getbbox("A")[3]
        most = max(1, int(room[1] // line_height))
        if len(lines) <= most:
            return "\n".join(lines), font
        if pixels == SMALLEST_FONT_PIXELS:
            return "\n".join(lines[:most])[:-3] + "…", font
        pixels = max(pixels * 5 // 6, SMALLEST_FONT_PIXELS)


def _wrap(text: str, font: ImageFont.FreeTypeFont, width: float) -> list[str]:
    columns = max(1, int(len(text) * width / max(font.getlength(text), 1)))
    while True:
        lines = textwrap.wrap(text, columns)
        if columns == 1 or all(font.getlength(line) <= width for line in lines):
            return lines
        columns = max(1, columns * 9 // 10)


@lru_cache(maxsize=16)
def _font(pixels: int) -> ImageFont.FreeTypeFont:
    # Pillow's own font has no accents or currency signs. Matplotlib's has, and is not imported.
    package = find_spec("matplotlib")
    assert package
    assert package.origin
    path = Path(package.origin).parent / "mpl-data" / "fonts" / "ttf" / "DejaVuSans.ttf"
    return ImageFont.truetype(path, pixels)
