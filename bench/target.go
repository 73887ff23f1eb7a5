package main

import (
	"fmt"
	"time"

	"gemini-bridge/internal/engine"
)

// A verdict is a figure beside its target.
type verdict struct {
	figure, target string
	met            bool
}

func fasterBy(factor float64, ours, theirs time.Duration) verdict {
	return verdict{times(theirs, ours) + " faster", fmt.Sprintf("%gx faster", factor), float64(ours)*factor <= float64(theirs)}
}

func within(factor int, ours, theirs time.Duration) verdict {
	return verdict{times(ours, theirs) + " its time", fmt.Sprintf("Within %dx", factor), ours <= theirs*time.Duration(factor)}
}

func under(limit, took time.Duration) verdict {
	return verdict{ms(took), "Under " + ms(limit), took < limit}
}

// scorecard gathers the verdicts of a run.
type scorecard struct {
	judged int
	missed []string
}

// targetHeader starts a table of [scorecard.judge]'s rows.
func targetHeader() { header("Measure", "Engine", "Figure", "Target", "Result") }

// judge prints a verdict, and keeps it for the summary.
func (s *scorecard) judge(measure string, name engine.Name, v verdict) {
	result := "met"
	if s.judged++; !v.met {
		result = "**missed**"
		s.missed = append(s.missed, fmt.Sprintf("%s, on %s: %s. Target: %s.", measure, code(name), v.figure, v.target))
	}
	row(measure, code(name), v.figure, v.target, result)
}

func (s *scorecard) summarize() {
	if s.judged == 0 {
		return
	}
	paragraph("## Targets\n\n%d of %d are met.", s.judged-len(s.missed), s.judged)
	for _, miss := range s.missed {
		paragraph("Missed: %s", miss)
	}
}
