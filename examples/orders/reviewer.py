"""A reviewer behind the `command` port: the request on stdin, the decision on stdout."""

import json
import sys

request = json.load(sys.stdin)
if request["arguments"]["amount"] <= 100:
    decision = {"approved": True, "decided_by": "refund-policy"}
else:
    decision = {"approved": False, "reason": "Refunds over 100 need a manager."}
print(json.dumps(decision))
