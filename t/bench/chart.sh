#!/bin/sh
# Draws the tables of large products in docs/performance.md: chart.sh <docs/performance.md >docs/speed.svg
set -eu
awk -F ' *[|] *' '
    function text(x, style, words) { body = body sprintf("<text x=\"%d\" y=\"%d\" %s>%s</text>\n", x, y, style, words) }
    function at(ratio) { return 230 + 360 * ratio }
    /^#/ { wanted = /^### Large products/ }
    /^## / { device = substr($0, 4) }
    wanted && $2 == "Product" {
        y += 34
        text(10, "font-weight=\"bold\"", device ": speed against " $4)
        y += 4
    }
    wanted && $4 + 0 > 0 {
        y += 20
        text(at(0) - 8, "text-anchor=\"end\"", $2)
        body = body sprintf("<path d=\"M%d %dH%d\" stroke=\"#2b6cb0\" stroke-width=\"14\"/>\n", at(0), y - 4, at($4))
        body = body sprintf("<path d=\"M%d %dv20\" stroke=\"#c05621\" stroke-width=\"2\"/>\n", at(1), y - 14)
        text(at(0) + 6, "fill=\"white\"", $4)
    }
    END {
        y += 22
        text(at(1), "text-anchor=\"middle\" fill=\"#c05621\"", "as fast as the peer")
        printf "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"680\" height=\"%d\" ", y + 12
        print "font-family=\"sans-serif\" font-size=\"12\">\n<rect width=\"100%\" height=\"100%\" fill=\"white\"/>"
        print body "</svg>"
    }'
