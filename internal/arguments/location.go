package arguments

import (
	"encoding/json"
	"fmt"

	"gemini-bridge/internal/fault"
)

// maxDepth limits how deeply lists and objects may nest. The object that holds
// the arguments is the first level.
const maxDepth = 64

// location says where a value is in the arguments. The zero location is the
// object that holds them all.
type location struct {
	path  string // such as edits[2].old_string
	depth int    // how many lists and objects are around the value
}

// field returns the location of a struct's field.
func (l location) field(name string) location {
	if l.depth == 0 {
		return location{name, 1}
	}
	return location{l.path + "." + name, l.depth + 1}
}

// item returns the location of a list's item.
func (l location) item(index int) location {
	return location{fmt.Sprintf("%s[%d]", l.path, index), l.depth + 1}
}

// entry returns the location of a map's value.
func (l location) entry(key string) location {
	return location{fmt.Sprintf("%s[%.40q]", l.path, key), l.depth + 1}
}

// mustBe returns the error for a value of the wrong type.
func (l location) mustBe(wanted string, value json.RawMessage) error {
	if l.depth == 0 {
		return fault.New(fault.Invalid, "the arguments must be a JSON object")
	}
	return fault.New(fault.Invalid, "%s must be %s, not %.40s", l.path, wanted, value)
}

// checkDepth fails if the value here would pass maxDepth by having that many levels of its own.
func (l location) checkDepth(levels int) error {
	if l.depth+levels > maxDepth {
		return fault.New(fault.Invalid, "the arguments nest more than %d levels deep at %.100q. Send a flatter value", maxDepth, l.path)
	}
	return nil
}
