"""A study's answer, doubts, figures and page."""
