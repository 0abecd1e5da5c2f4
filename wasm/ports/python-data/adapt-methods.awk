# C code often declares a method or a getter without the parameters that it ignores. Python passes them all, which traps
# in wasm. This reads LLVM's IR twice, and puts a function of the right type before each such one. That calls it
# directly, so LLVM drops or adds the arguments.

function adapted(name, result, count,    list, at) {
  if (!(name in arity) || arity[name] == count) return name
  if (!((name, count) in written)) {
    written[name, count]
    for (at = 0; at < count; at++) list = list (at ? ", " : "") "ptr %a" at
    adapters = adapters "define internal " result " " name "." count "(" list ") {\n"
    adapters = adapters "  %r = call " result " " name "(" list ")\n  ret " result " %r\n}\n"
  }
  return name "." count
}

function has(flags, flag) { return int(flags / flag) % 2 }

NR == FNR {
  if (/^(define|declare) / && match($0, /@[A-Za-z0-9_]+\(/)) {
    name = substr($0, RSTART, RLENGTH - 1)
    parameters = substr($0, RSTART + RLENGTH)
    arity[name] = gsub(/(^|, )(ptr|i32)/, "", parameters)
  }
  next
}

{
  while (match($0, /%struct\.Py(Method|GetSet)Def \{ [^}]*\}/)) {
    printf "%s", substr($0, 1, RSTART - 1)
    count = split(substr($0, RSTART, RLENGTH), field, /, /)
    $0 = substr($0, RSTART + RLENGTH)
    if (field[1] ~ /GetSet/) {
      field[2] = "ptr " adapted(substr(field[2], 5), "ptr", 2)
      field[3] = "ptr " adapted(substr(field[3], 5), "i32", 3)
    } else {
      # METH_KEYWORDS, METH_FASTCALL and METH_METHOD each add a parameter.
      flags = substr(field[3], 5)
      field[2] = "ptr " adapted(substr(field[2], 5), "ptr", 2 + has(flags, 2) + has(flags, 128) + has(flags, 512))
    }
    for (at = 1; at <= count; at++) printf "%s%s", (at > 1 ? ", " : ""), field[at]
  }
  print
}

END { printf "%s", adapters }
