// Package hostcmd runs the host commands that the user allows.
package hostcmd

// Service runs host commands.
type Service struct{}
