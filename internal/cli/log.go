package cli

import (
	"io"
	"log"
	"log/slog"
	"os"
)

// logToStderr sends warnings to stderr and, with debug, the traffic too.
func logToStderr(debug bool) {
	level := slog.LevelInfo
	if debug {
		level = slog.LevelDebug
	}
	slog.SetDefault(slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: level})))
	// Google's SDK logs there. It warns of variables that the bridge has already
	// chosen between, and its errors can quote a reply.
	log.SetOutput(io.Discard)
}
