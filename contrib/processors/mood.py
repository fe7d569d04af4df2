#!/usr/bin/python3
"""One row for one: scores a post's text from -1 to 1."""

import re

from millrace import Message, Processor

SCORES = {"good": 1, "great": 1, "love": 1, "bad": -1, "awful": -1, "hate": -1}

processor = Processor()


@processor.on_message
def score(post: Message) -> None:
    words = re.findall(r"\w+", (post["text"] or "").lower())
    scores = [SCORES[word] for word in words if word in SCORES]
    processor.send({"id": post["id"], "score": sum(scores) / max(len(scores), 1)})


processor.run()
