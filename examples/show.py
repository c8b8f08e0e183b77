"""Print results riskiest first, each with its reasons and their quotes: python show.py RESULTS"""

import json
import sys
from pathlib import Path

results = [json.loads(line) for line in Path(sys.argv[1]).read_bytes().splitlines()]
for result in sorted(results, key=lambda result: -result["priority"]):
    labels = [
        f"{head} {score['label']}"
        for head, score in result.get("scores", {}).items()
        if score["label"] not in (None, "not_detected")
    ]
    print(f"\n{result['review'].upper():9}{result['id']}  {result.get('message') or ', '.join(labels) or 'nothing found'}")
    for explanation in result.get("explanations", []):
        print(f"{'':9}{explanation['text']}")
        print(f"{'':11}> {result['evidence'][explanation['evidence'][0]]['quote']}")
