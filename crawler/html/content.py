"""What a page says, as hashes that can be compared with those of other pages.

The worker reads this only where there is reason to doubt a page, since it costs more than the rest of the page's work.
"""

from typing import NamedTuple

SUBSTANTIAL = 160  # characters; a notice such as "No results" or "Sorted by price" is shorter


class Content(NamedTuple):
    """The title, text and images of a page's main part, without markup and tokens."""

    digest: int
    """Of all that. Equal for pages with the same content."""
    gists: tuple[int, int]
    """Like `digest`, with the page's own address masked: as a whole, and word by word."""
    blocks: dict[int, int]
    """The length of each paragraph, heading, image or row of figures, with dates and echoes of the address masked."""
    figures: list[int]
    """Blocks that have one whole number. That is often a mere count, such as "12 products"."""
    teasers: list[int]
    """The texts of links, masked in the same way."""
    items: list[int]
    """The targets of links to other paths."""
    has_text: bool
    """There is more than a title and links."""
    has_scripts: bool
    is_shell: bool
    """It has scripts and next to no text, so only a browser could tell what it says."""
