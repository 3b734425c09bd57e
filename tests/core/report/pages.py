"""Screens and paper for the browser tests."""

DESKTOP = {"viewport": {"width": 1280, "height": 800}}
PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}
A4_WIDTH = 718  # CSS pixels, within margins of a centimetre


def to_paper(page):
    """Lay the page out as a printer does: at once, with no chance to draw a chart again."""
    page.emulate_media(media="print")
    page.evaluate(
        """width => {
            dispatchEvent(new Event("beforeprint"));
            document.body.style.cssText = `width: ${width}px; margin: 0`;
        }""",
        A4_WIDTH,
    )


def overflowing(page):
    """What reaches past the right edge. On a screen, a table may scroll within its own box."""
    return page.evaluate(
        """() => {
            const paper = matchMedia("print").matches;
            const edge = paper ? document.body.getBoundingClientRect().right : screen.width;
            const parts = "svg, .card, p, pre, input, select" + (paper ? ", td, th" : "");
            return [...document.querySelectorAll(parts)]
                .filter((one) => one.getBoundingClientRect().right > edge + 1)
                .map((one) => one.outerHTML.slice(0, 60));
        }"""
    )
