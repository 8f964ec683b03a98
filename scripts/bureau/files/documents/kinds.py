"""The kinds of document, by their suffixes."""

IMAGES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".webp", ".bmp")
HTML = (".html", ".htm")
SUFFIXES = (".txt", ".md", ".xml", ".pdf", ".eml", ".docx", *HTML, *IMAGES)
