# Prints the lines of a test case whose failure `set -e` would not see, and then fails.
# The shell ignores the status of `! a` altogether, and that of `a` in `a && b`.

# Here-documents are not commands.
end_mark != "" {
    if ($1 == end_mark)
        end_mark = ""
    next
}

{
    code = (open_quote ? "\"" : "") $0
    gsub(/\\[^A-Za-z]/, "", code)
    gsub(/"[^"]*"/, "", code)
    open_quote = sub(/".*/, "", code)
    sub(/(^|[ \t])#.*/, "", code)
    # The status of a subshell is seen, whatever it holds.
    while (gsub(/\([^()]*\)/, "", code))
        continue
}

match(code, /<<-?\\?[A-Za-z_]+/) {
    end_mark = substr(code, RSTART, RLENGTH)
    sub(/<<-?\\?/, "", end_mark)
}

# Conditions, lists that handle their own failure, and background jobs are meant to be allowed to fail.
code ~ /(^|[ \t;])(if|elif|while|until) / || code ~ /\|\|/ || code ~ /[^&]&[ \t]*$/ { next }

code ~ /(^|[;{]|do|then|else)[ \t]*! / || code ~ /&&/ {
    print "set -e would ignore a failure in this line; use exits, never_says, or one command a line:" $0
    found = 1
}

END { exit found }
