"""Drives the built binary with real CAMEL agents. Only the model is scripted.

project.py   a manifest in a temporary folder, and the binary's commands on it
model.py     the scripted model, and the prompts that script it
stock.py     agents that use CAMEL's own MCPToolkit
sink.py      a receiver of notifications and spans
programs.py  the binary, and other programs that a test may need
fixtures.py  the pytest fixtures over all of these
"""
