#!/usr/bin/python3
"""Any number of rows for one: each word of a post, with how often it has been seen. STATEFUL."""

import re

from millrace import Message, Processor

processor = Processor(state={})


@processor.on_message
def count(post: Message) -> None:
    for word in re.findall(r"\w+", (post["text"] or "").lower()):
        processor.state[word] = processor.state.get(word, 0) + 1
        processor.send({"word": word, "seen": processor.state[word]})


processor.run()
