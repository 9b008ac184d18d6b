"""Results as terminal text, Markdown, JSON, JUnit and HTML."""
