# Reads clblast_c.h, and writes a C program that calls each function that `wanted` matches, with seeded small
# arguments of the right types, and prints each status. The buffers are short, so most calls are refused.
#   awk -v wanted='^CLBlastSgbmv$' -f statuses.awk clblast_c.h

BEGIN {
    print "#include \"statuses.h\"\nstatic void call_all(void)\n{"
    first["CLBlastLayout"] = 101; first["CLBlastTriangle"] = 121; first["CLBlastDiagonal"] = 131
    first["CLBlastSide"] = 141; first["CLBlastKernelMode"] = 151; first["CLBlastTranspose"] = 111
}

# The order in which C evaluates arguments is unspecified, but one object file is linked to both libraries.
function argument(declaration,    words, type, name) {
    name = words[split(declaration, words, /[ *]+/)]
    type = declaration
    sub(/ ?[A-Za-z0-9_]*$/, "", type)
    if (name == "queue") return "&queue"
    if (name == "event") return "NULL"
    if (type in first) return "(" type ")(" first[type] " + choice(" ++choices ", " (type ~ /Transpose/ ? 3 : 2) "))"
    if (type == "cl_mem") return "buffer(\"" name "\")"
    if (type == "const size_t *") return "offsets(\"" name "\")"
    if (type ~ /\*/) return "(" type ")scalars"
    if (type == "size_t") return "number(\"" name "\", " (name ~ /offset|inc|^k[lu]$/ ? 2 : name ~ /^ld/ ? 7 : 4) ")"
    return "*(const " type " *)scalars"
}

/^CLBlastStatusCode / { text = "" }
{ text = text $0 }

/\);$/ && text ~ /^CLBlastStatusCode / {
    split(text, parts, /[()]/)
    name = substr(parts[1], length("CLBlastStatusCode ") + 1)
    text = call = ""
    if (name !~ wanted)
        next
    choices = 0
    count = split(parts[2], declarations, /, */)
    for (i = 1; i <= count; i++) {
        sub(/^ */, "", declarations[i])
        call = call (i > 1 ? ", " : "") argument(declarations[i])
    }
    printf "    for (int i = 0; begin(\"%s\", i); i++)\n        end(%s(%s));\n", name, name, call
}

END { print "}" }
