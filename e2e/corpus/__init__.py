"""Measures how real tools' schemas reach a model. See docs/schemas.md."""
