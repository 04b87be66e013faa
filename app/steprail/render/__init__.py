"""Markdown, math and tool calls as rich text and pictures. Nothing here imports Qt."""
