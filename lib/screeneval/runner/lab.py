"""A Jupyter server extension, so that JupyterLab's File > Export > HTML keeps headings and tables.

That export sanitises by default, with a list of tags so short that `<h1>`, `<p>` and `<th>` are printed as text.
"""

from typing import Any

import nh3


def sanitised(html: object) -> str:
    """HTML without scripts, handlers or forms, but with its structure.

    >>> sanitised('<h1 onclick="x()">Title</h1><script>x()</script>')
    '<h1>Title</h1>'
    """
    text = html.decode() if isinstance(html, bytes) else str(html)
    attributes = nh3.ALLOWED_ATTRIBUTES | {"*": {"class", "id", "style"}}
    return nh3.clean(text, attributes=attributes, filter_style_properties={"text-align", "border-left", "padding-left"})


def _jupyter_server_extension_points() -> list[dict[str, str]]:
    return [{"module": __name__}]


def _load_jupyter_server_extension(server: Any) -> None:
    server.config.HTMLExporter.filters = {"clean_html": f"{__name__}.sanitised"}
