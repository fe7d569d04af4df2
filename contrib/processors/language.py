#!/usr/bin/python3
"""Routing: a post stays in its flow if it looks English, and else switches to the flow "other"."""

import time

from millrace import Message, Processor

ENGLISH = {"a", "and", "i", "is", "it", "of", "the", "this", "to", "was"}

processor = Processor()


@processor.on_message
def route(post: Message) -> None:
    time.sleep(0.005)  # Stands for a call to a real model.
    is_english = not ENGLISH.isdisjoint((post["text"] or "").lower().split())
    processor.send(post, flow=None if is_english else "other")


processor.run()
