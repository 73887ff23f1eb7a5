// Package fault defines the kinds of failure that a caller can act on.
package fault

import (
	"errors"
	"fmt"
	"io/fs"
)

// Kind classifies a failure. Its values are part of the public result format.
type Kind string

// The kinds of failure.
const (
	NotInstalled Kind = "not_installed" // a needed program is missing or too old
	Auth         Kind = "auth"          // no usable key or sign-in
	Quota        Kind = "quota"         // the account's quota is used up
	Model        Kind = "model"         // the model is unknown or retired
	Unavailable  Kind = "unavailable"   // worth trying again later
	Blocked      Kind = "blocked"       // the model refused or said nothing
	TooLarge     Kind = "too_large"     // past a stated limit
	Timeout      Kind = "timeout"       // past the time limit
	Denied       Kind = "denied"        // the user's settings forbid it
	Invalid      Kind = "invalid"       // the request is wrong
	Crashed      Kind = "crashed"       // a process died, or the bridge has a bug
	VerifyFailed Kind = "verify_failed" // a task's verify command still fails
)

// Error is a failure worded for the caller: what failed, why, and what to do next.
type Error struct {
	Kind    Kind   `json:"kind"`
	Message string `json:"message"`

	cause error
	// What the message was made from, for [Reason].
	format string
	args   []any
}

// New formats an Error as [fmt.Errorf] does, %w included.
func New(kind Kind, format string, args ...any) error {
	cause := fmt.Errorf(format, args...)
	return &Error{Kind: kind, Message: cause.Error(), cause: cause, format: format, args: args}
}

func (e *Error) Error() string { return e.Message }

func (e *Error) Unwrap() error { return e.cause }

// From returns err's whole message under the kind of the first Error in its
// chain. A file system error is classified by its cause. From(nil) is nil.
func From(err error) *Error {
	if err == nil {
		return nil
	}
	kind := Unavailable
	if known, ok := errors.AsType[*Error](err); ok {
		kind = known.Kind
	} else if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrExist) {
		kind = Invalid
	} else if errors.Is(err, fs.ErrPermission) {
		kind = Denied
	}
	return &Error{Kind: kind, Message: err.Error(), cause: err}
}

// Is reports whether err is a failure of the given kind.
func Is(err error, kind Kind) bool {
	return err != nil && From(err).Kind == kind
}
