# Reads sanitizer reports, lists those that are not libhdf5's, and fails if there is one.
# A report is libhdf5's if each of its stacks has a libhdf5 frame among the top three, which leaves
# room for the sanitizer and libc.
# So an overflow of a buffer that we allocated is ours, whoever wrote to it.
FNR == 1 { stacks[FILENAME] = 0 }
$1 == "#0" { ++stacks[FILENAME]; is_counted = 0 }
$1 ~ /^#[012]$/ && /\/libhdf5/ && !is_counted { ++libhdf5s[FILENAME]; is_counted = 1 }

END {
  for (report in stacks) {
    if (stacks[report] > 0 && stacks[report] == libhdf5s[report]) ++theirs
    else { print report ": this fault is not libhdf5's"; ++ours }
  }
  print theirs + 0 " faults inside libhdf5, " ours + 0 " outside"
  exit ours > 0
}
