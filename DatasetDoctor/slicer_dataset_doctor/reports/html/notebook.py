"""The page inside a notebook cell."""

from html import escape


def notebook_frame(page: str) -> str:
    """The same page in a sandbox, so that neither its styles nor its script can reach the notebook."""
    return (
        '<iframe title="DatasetDoctor report" sandbox="allow-scripts" '
        f'style="width:100%;height:760px;border:1px solid #d9dee5;resize:vertical" srcdoc="{escape(page)}"></iframe>'
    )
