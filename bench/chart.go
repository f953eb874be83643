//go:build linux

package main

import (
	"fmt"
	"html"
	"math"
	"strings"
)

// The chart's measures, in pixels. Its scale is logarithmic, so that a loss is as long as the same win.
const (
	chartColumns = 3
	panelWidth   = 340
	labelWidth   = 105
	doubling     = 50
	rowHeight    = 17
	evenAt       = labelWidth + 2*doubling // where the ratio is 1
)

// draw charts each race's ratio to the fastest engine, with a panel for each suite.
func draw(results []result) string {
	var panels strings.Builder
	top, bottom, count := 40, 40, 0
	for _, suite := range bySuite(results) {
		if math.IsNaN(geometricMean(suite)) {
			continue
		}
		if count%chartColumns == 0 {
			top = bottom
		}
		body, height := panel(suite)
		fmt.Fprintf(&panels, "<g transform=\"translate(%d %d)\">\n%s</g>\n", count%chartColumns*panelWidth, top, body)
		bottom, count = max(bottom, top+height), count+1
	}
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="12">
<rect width="100%%" height="100%%" fill="#fff"/><text x="10" y="22" font-size="14" font-weight="bold">Times as fast as the fastest of %s</text>
%s</svg>
`, chartColumns*panelWidth, bottom, strings.Join(engineNames, ", "), &panels)
}

func panel(suite []result) (svg string, height int) {
	var bars strings.Builder
	fmt.Fprintf(&bars, `<text x="10" y="14" font-weight="bold">%s: %s as a geometric mean</text>`+"\n", suiteOf(suite[0].Name), times(geometricMean(suite)))
	y := 22
	for _, r := range suite {
		ratio, ok := r.ratio()
		if !ok {
			continue
		}
		length, colour := int(doubling*max(-1.9, min(math.Log2(ratio), 1.9))), "#2a7ab0"
		if ratio < 1 {
			colour = "#c0504d"
		}
		fmt.Fprintf(&bars, `<text x="%d" y="%d" text-anchor="end">%s</text><rect x="%d" y="%d" width="%d" height="13" fill="%s"/><text x="%d" y="%[2]d">%[9]s</text>`+"\n",
			labelWidth, y+11, html.EscapeString(r.work()), evenAt+min(length, 0), y, max(length, -length, 1), colour, evenAt+max(length, 0)+4, times(ratio))
		y += rowHeight
	}
	fmt.Fprintf(&bars, `<path d="M%d 20V%d" stroke="#444"/><text x="%[1]d" y="%[3]d" text-anchor="middle">1x</text>`+"\n", evenAt, y, y+12)
	return bars.String(), y + 26
}
