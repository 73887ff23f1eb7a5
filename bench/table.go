package main

import (
	"fmt"
	"strings"
	"time"
)

func paragraph(format string, values ...any) { fmt.Printf("\n"+format+"\n", values...) }

func header(cells ...string) {
	fmt.Println()
	row(cells...)
	fmt.Println("|" + strings.Repeat("---|", len(cells)))
}

func row(cells ...string) { fmt.Println("| " + strings.Join(cells, " | ") + " |") }

// cells returns a row: its name, and a cell for each column.
func cells[T any](name string, columns []T, cell func(T) string) []string {
	all := []string{name}
	for _, column := range columns {
		all = append(all, cell(column))
	}
	return all
}

func code[T ~string](text T) string { return "`" + string(text) + "`" }

func ms(d time.Duration) string {
	switch {
	case d.Abs() < 10*time.Millisecond:
		return fmt.Sprintf("%.2f ms", d.Seconds()*1000)
	case d.Abs() < 100*time.Millisecond:
		return fmt.Sprintf("%.1f ms", d.Seconds()*1000)
	}
	return fmt.Sprintf("%d ms", d.Milliseconds())
}

func times(slower, faster time.Duration) string {
	return fmt.Sprintf("%.1fx", float64(slower)/float64(faster))
}

func megabytes(mb float64) string { return fmt.Sprintf("%.0f MB", mb) }

func size(bytes int) string {
	if bytes < 1e6 {
		return fmt.Sprintf("%.1f KB", float64(bytes)/1e3)
	}
	return fmt.Sprintf("%.1f MB", float64(bytes)/1e6)
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
