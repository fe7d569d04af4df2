#!/bin/sh
# The smallest processor, in any language: it answers each line with itself.
exec cat
