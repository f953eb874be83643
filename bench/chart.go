//go:build linux

package main

import (
	"fmt"
	"html"
	"strings"
)

// draw charts each race's ratio to the quickest form of DuckDB.
func draw(results []result) string {
	const left, unit, row, longest = 150, 90, 22, 5
	var bars strings.Builder
	y := 40
	for _, r := range results {
		best := 0.0
		for _, t := range r.timings {
			if strings.HasPrefix(t.name, "DuckDB") && (best == 0 || t.median() < best) {
				best = t.median()
			}
		}
		if best == 0 {
			continue
		}
		ratio, colour := best/r.timings[0].median(), "#2a7ab0"
		if ratio < 1 {
			colour = "#c0504d"
		}
		width := int(unit * min(ratio, longest))
		fmt.Fprintf(&bars, `<text x="%d" y="%d" text-anchor="end">%s</text><rect x="%d" y="%d" width="%d" height="16" fill="%s"/><text x="%d" y="%[2]d">%.1[9]fx</text>`+"\n",
			left-8, y+13, html.EscapeString(r.name), left, y, width, colour, left+width+6, ratio)
		y += row
	}
	for _, ratio := range []int{1, 2} {
		fmt.Fprintf(&bars, `<path d="M%d 34V%d" stroke="#444" stroke-dasharray="3"/><text x="%[1]d" y="%[3]d" text-anchor="middle">%dx</text>`+"\n", left+unit*ratio, y, y+14, ratio)
	}
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="13">
<rect width="100%%" height="100%%" fill="#fff"/><text x="%d" y="22" font-weight="bold">Times as fast as DuckDB, whole process</text>
%s</svg>
`, left+unit*longest+60, y+24, left, &bars)
}
