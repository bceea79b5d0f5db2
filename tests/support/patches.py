"""Updates in the format of Codex's `apply_patch`: a file, the chunks, and what comes of them."""

UPDATES = {
    "whole lines only": ("max = 1\nx = 1\n", "@@\n-x = 1\n+x = 2\n", "max = 1\nx = 2\n"),
    "no header": ("a\nb\n", " a\n+c\n", "a\nc\nb\n"),
    "in order": ("x\ny\nx\n", "@@\n-y\n+z\n@@\n-x\n+w\n", "x\nz\nw\n"),
    "indented anchor": ("x\n  def f():\nx\n", "@@ def f():\n-x\n+y\n", "x\n  def f():\ny\n"),
    "end of file": ("x\ny\nx\n", "@@\n-x\n+z\n*** End of File\n", "x\ny\nz\n"),
    "no context": ("a\nb\n", "@@ a\n+c\n@@\n-b\n+d\n", "a\nd\nc\n"),
    "bare blank line": ("a\n\nb\n", "@@\n a\n\n-b\n+c\n\n", "a\n\nc\n"),
    "no last break": ("a\nb", "@@\n-a\n+c\n", "c\nb\n"),
    "crlf": ("a\r\nb\r\n", "@@\n a\n+c\n", "a\r\nc\r\nb\r\n"),
    "emptied": ("a\n", "@@\n-a\n", ""),
}
