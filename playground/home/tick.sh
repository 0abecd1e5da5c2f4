#!/bin/bash
# Open ticks.log in the viewer to watch it grow.
for _ in {1..20}; do
  date +%T
  sleep 1
done
