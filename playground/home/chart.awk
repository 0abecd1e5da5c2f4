# Draws the crabs seen on each beach as a bar chart.
BEGIN { FS = "," }
NR > 1 { crabs[$2] += $3 }
END {
  PROCINFO["sorted_in"] = "@val_num_desc"
  for (beach in crabs) {
    bar = sprintf("%*s", crabs[beach] / 4, "")
    gsub(/ /, "■", bar)
    printf "%-11s \033[%dm%s\033[0m %d\n", beach, 32 + row++, bar, crabs[beach]
  }
}
