"""GitHub refuses a summary or a comment that is too long, and shows none of it."""

import re

SUMMARY_BYTES = 1 << 20
COMMENT_BYTES = 65_536
_NOTICE = "\nCut short to fit. The job's log has all of it.\n"


def fitted(markdown: str, limit: int) -> str:
    """Whole lines within `limit` bytes, with any open block of code and any fold closed."""
    if len(markdown.encode()) <= limit:
        return markdown
    kept, room, fence, folds, ending = [], limit, "", 0, ""
    for line in markdown.splitlines(keepends=True):
        if not fence:
            folds += line.count("<details") - line.count("</details>")
            fence = opening[0] if (opening := re.match("`{3,}", line)) else ""
        elif line.strip() == fence:
            fence = ""
        closing = "\n".join([fence, *["</details>"] * folds, _NOTICE])
        room -= len(line.encode())
        if room < len(closing):
            break
        kept.append(line)
        ending = closing
    return "".join(kept) + (ending or _NOTICE)
