#!/bin/bash
# The Mandelbrot set, in nothing but bash's whole-number arithmetic.
read -r _ columns < <(stty size </dev/tty 2>/dev/null || echo 24 80)
width=$((columns > 72 ? 72 : columns - 1))
height=$((width / 4 | 1))
shades=(17 18 19 25 31 37 43 79 115 151 187 223 216 209 203 16)

for ((row = 0; row < height; row++)); do
  line=
  for ((column = 0; column < width; column++)); do
    ((cx = column * 12000 / width - 8800, cy = (2 * row + 1) * 4600 / height - 4600))
    for ((x = y = n = 0; n < 15 && x * x + y * y < 4 << 24; n++)); do
      ((t = ((x * x - y * y) >> 12) + cx, y = (x * y >> 11) + cy, x = t))
    done
    line+="\e[48;5;${shades[n]}m "
  done
  printf '%b\e[0m\n' "$line"
done
