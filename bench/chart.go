package main

import (
	"fmt"
	"os"
	"strings"
	"time"

	"gemini-bridge/internal/engine"
)

// comparison is one measure, for the bridge and for the fastest peer that works as its engine does.
type comparison struct {
	measure    string
	engine     engine.Name
	ours, peer time.Duration
}

// writeChart draws a pair of bars for each comparison, scaled to the longer of the two.
func writeChart(path string, comparisons []comparison) error {
	const left, longest, rowHeight, top = 200, 360, 52, 40
	const ourColor, peerColor = "#1a73e8", "#9aa0a6"
	var svg strings.Builder
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="640" height="%d" font-family="sans-serif" font-size="13" fill="#202124">`+"\n", top+rowHeight*len(comparisons))
	svg.WriteString(`<rect width="100%" height="100%" fill="#fff"/>` + "\n")
	bar := func(x, y int, width float64, color, label string) {
		fmt.Fprintf(&svg, `<rect x="%d" y="%d" width="%.1f" height="16" fill="%s"/><text x="%.1f" y="%d">%s</text>`+"\n", x, y, width, color, float64(x)+width+6, y+13, label)
	}
	bar(left, 10, 16, ourColor, "gemini-bridge")
	bar(left+130, 10, 16, peerColor, "the fastest other bridge of the same kind")
	for i, c := range comparisons {
		y, scale := top+i*rowHeight, longest/float64(max(c.ours, c.peer))
		fmt.Fprintf(&svg, `<text x="10" y="%d">%s (%s)</text>`+"\n", y+22, c.measure, c.engine)
		bar(left, y, float64(c.ours)*scale, ourColor, ms(c.ours))
		bar(left, y+19, float64(c.peer)*scale, peerColor, ms(c.peer))
	}
	return os.WriteFile(path, []byte(svg.String()+"</svg>\n"), 0o644)
}
