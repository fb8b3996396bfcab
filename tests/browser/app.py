"""Ways to drive the app in a page."""

from urllib.parse import parse_qs, urlsplit


def drawn(page):
    page.wait_for_selector(".itemlens[data-drawn=all]")
    crashes = page.locator("[role=alert] details pre").all_text_contents()
    assert not crashes, crashes[0]
    return page


def click(page, selector):
    page.locator(selector).first.click()
    return drawn(page)


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)
    return drawn(page)


def query(page):
    return {
        name: values[0] if len(values) == 1 else values
        for name, values in parse_qs(urlsplit(page.url).query).items()
    }


def point_at(page, selector):
    """Plotly listens on a layer above its marks, so a click goes to the mark's place and not to the mark."""
    mark = page.locator(selector).first
    mark.scroll_into_view_if_needed()
    box = mark.bounding_box()
    place = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    page.mouse.move(*place)
    page.wait_for_selector(".il-pointing")
    page.wait_for_timeout(150)  # plotly clicks what it last saw under the pointer, and looks only every 50 ms
    page.mouse.click(*place)
    page.wait_for_selector("[data-page=failures]")
    return drawn(page)
