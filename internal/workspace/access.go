package workspace

import (
	"slices"

	"gemini-bridge/internal/fault"
)

// Access is how much a call may do.
type Access string

// The access levels, each including the one before.
const (
	Read Access = "read" // read and search
	Edit Access = "edit" // also write, protected files excepted
	Full Access = "full" // also run commands: the user's whole account
)

// Includes reports whether a permits all that other does.
func (a Access) Includes(other Access) bool {
	levels := []Access{Read, Edit, Full}
	return slices.Contains(levels[:slices.Index(levels, a)+1], other)
}

// Require returns a refusal that names the setting, unless a includes needed.
func (a Access) Require(needed Access) error {
	if a.Includes(needed) {
		return nil
	}
	return fault.New(fault.Denied, "this needs %s access, and the user allows %s. They can allow it by starting gemini-bridge with --max-access %s", needed, a, needed)
}
