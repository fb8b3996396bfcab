"""The app: pages drawn from templates in the kernel, shown by one widget. See docs/architecture.md."""


def warm_up() -> None:
    """Draw the first page once and throw it away, so that a visitor finds its imports and queries done."""
    from itemlens.app.preloading import preload
    from itemlens.app.site import Site
    from itemlens.app.slow_parts import SlowParts
    from itemlens.app.view import View
    from itemlens.opening import current

    preload()
    Site(current()).draw(View(), SlowParts())
