package hostcmd

// Entry describes an allowed command or a declared tool, for a report on the set-up.
type Entry struct {
	Text    string // as the user wrote it
	Program string // the resolved path, or "" if there is none that may run
	Risk    string // why this amounts to a shell, or ""
}

// Entries describes the allowed commands, and then the declared tools.
func (s *Service) Entries() []Entry { return nil }
