# shellcheck shell=sh
# run_page PAGE: runs the examples in a page of the manual, in the current folder. A block after
# `<!-- file: NAME -->` is saved as NAME, and one after `<!-- run -->` is run.
run_page() {
    awk '
        /^<!-- file: .* -->$/ { wanted = $3; next }
        /^<!-- run -->$/      { wanted = "run"; next }
        /^```/ && inside      { if (wanted != "run") print "END_OF_FILE"; inside = 0; wanted = ""; next }
        /^```/ && wanted      { if (wanted != "run") print "cat >" wanted " <<\\END_OF_FILE"; inside = 1; next }
        inside
    ' "$1" >page.sh
    test -s page.sh
    sh -ex page.sh
}
