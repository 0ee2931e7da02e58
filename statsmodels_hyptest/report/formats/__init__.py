"""Tables and paragraphs as text, HTML, LaTeX and CSV. Each format escapes raw text itself."""
