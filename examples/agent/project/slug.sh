#!/bin/bash
# Prints a title as it would appear in a URL.
tr '[:upper:]' '[:lower:]' <<< "$1" | tr ' ' '-'
