package store

import (
	"encoding/json"
	"errors"
	"fmt"
)

// ErrNewer is the error for a record in a format that this program does not know yet.
var ErrNewer = errors.New("a newer gemini-bridge stored it, so upgrade this one")

// Decode reads a JSON object that has a "version" field of at most newest.
func Decode[T any](content []byte, newest int) (value T, err error) {
	err = DecodeInto(&value, content, newest)
	return value, err
}

// DecodeInto is [Decode] for an object that is laid over an earlier one.
func DecodeInto[T any](value *T, content []byte, newest int) error {
	var header struct {
		Version int `json:"version"`
	}
	if json.Unmarshal(content, &header) == nil && header.Version > newest {
		return ErrNewer
	}
	if err := json.Unmarshal(content, value); err != nil {
		return fmt.Errorf("it is damaged (%w)", err)
	}
	return nil
}
