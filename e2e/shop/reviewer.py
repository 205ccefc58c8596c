"""A `command` port that records each request, and decides it by the customer's name."""

import json
import sys

DECISIONS = {
    "denied": {"approved": False, "reason": "The account is closed."},
    "edited": {"approved": True, "edited_arguments": {"customer": "edited", "amount": 5}},
}

request = json.load(sys.stdin)
with open("reviewed.jsonl", "a") as record:
    print(json.dumps(request), file=record)
print(json.dumps(DECISIONS.get(request["arguments"].get("customer"), {"approved": True})))
