# Writes the page of signatures from the header. After adding a routine, run this at the top of a built tree:
#   awk -f docs/signatures.awk generated/hone_routines.h >docs/signatures.md

BEGIN {
    print "<!-- Written by signatures.awk, from hone_routines.h. -->"
    print "# Signatures\n"
    print "These are the routines that `hone.h` declares. [The routines](routines.md) says how they work, and"
    print "[the library's page](library.md#calls) has the rules for their arguments.\n"
    print "Each routine is shown in one precision. The others differ only in the prefix of the name and in the type of the"
    print "scalars, and their buffers hold [that precision's elements](precisions.md). The function without a prefix takes a"
    print "`const hone_precision *` after the handle, and each scalar by its address. Every function ends with the same four"
    print "arguments, shown here as `...`:\n"
    print "```c\ncl_command_queue queue, cl_uint wait_count, const cl_event *wait_list, cl_event *event\n```"
}

# The signature that is shown is in single precision, or failing that in complex single, or else the first.
function end_routine(    shown) {
    if (routine == "")
        return
    shown = "s" in text ? "s" : "c" in text ? "c" : first
    sections[routine] = sprintf("\n## %s\n\n%s\n\nPrefixes: %s.\n\n```c\n%s```\n", routine, description, prefixes, text[shown])
    names[++count] = routine
    routine = prefixes = first = ""
    split("", text)
}

/^$/ { end_routine(); comment = "" }

/^\/\* |^ \* / {
    line = $0
    gsub(/^\/\* |^ \* | \*\/$/, "", line)
    gsub(/[*_]/, "\\\\&", line)
    comment = comment (comment == "" ? "" : "\n") line
}

/^HONE_API hone_status hone_/ {
    name = substr($3, length("hone_") + 1, index($3, "(") - length("hone_") - 1)
    is_typed = routine != ""
    if (!is_typed) {
        routine = name
        description = comment
        next
    }
    prefix = substr(name, 1, length(name) - length(routine))
    first = first == "" ? prefix : first
    prefixes = prefixes (prefixes == "" ? "" : ", ") "`" prefix "`"
    text[prefix] = substr($0, length("HONE_API ") + 1) "\n"
}

/^    / && is_typed && routine != "" {
    if (sub(/ *cl_command_queue queue,.*/, ""))
        text[prefix] = substr(text[prefix], 1, length(text[prefix]) - 1) " ...);\n"
    else
        text[prefix] = text[prefix] $0 "\n"
    if (routine == "axpy" && match($0, /[a-z_0-9]+ alpha/))
        scalars = scalars sprintf("| `%s` | `%s` |\n", prefix, substr($0, RSTART, RLENGTH - length(" alpha")))
}

END {
    printf "\n| Prefix | Type of a scalar |\n|---|---|\n%s", scalars
    for (i = 1; i <= count; i++)
        printf "%s", sections[names[i]]
}
