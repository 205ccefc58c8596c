"""Serve the OpenAPI document in the first argument on stdio, with FastMCP."""

import json
import sys
from pathlib import Path

from fastmcp import FastMCP

document = json.loads(Path(sys.argv[1]).read_text())
FastMCP.from_openapi(openapi_spec=document).run(show_banner=False)
