package fault

import (
	"errors"
	"fmt"
	"strings"
)

// Reason returns the first sentence of a failure without any of the values that
// were put into it. So it holds nothing of the caller's or the model's, and may be logged.
func Reason(err error) string {
	failure, isFailure := errors.AsType[*Error](err)
	inner := errors.Unwrap(err)
	if several, ok := err.(interface{ Unwrap() []error }); ok && len(several.Unwrap()) > 0 {
		inner = several.Unwrap()[0]
	}
	switch {
	case isFailure && failure.format != "":
		args := make([]any, len(failure.args))
		for i, arg := range failure.args {
			args[i] = verbatim("…")
			if cause, isError := arg.(error); isError {
				args[i] = verbatim(Reason(cause))
			}
		}
		sentence, _, _ := strings.Cut(fmt.Sprintf(strings.ReplaceAll(failure.format, "%w", "%v"), args...), ". ")
		return sentence
	case inner != nil:
		return Reason(inner)
	case isFailure: // It was read from a record.
		return string(failure.Kind)
	}
	return err.Error()
}

// verbatim prints as it is, whatever the verb.
type verbatim string

func (v verbatim) Format(f fmt.State, _ rune) { _, _ = f.Write([]byte(v)) }
