package redact

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"strings"
)

// maskShape is the form of every mask. A # stands for a hexadecimal digit.
const (
	maskPrefix = "[masked:"
	maskShape  = maskPrefix + "########]"
)

var maskPattern = lazyRegexp(`\[masked:[0-9a-f]{8}\]`)

// Masks returns all that has the form of a mask in text.
func Masks(text string) []string { return maskPattern().FindAllString(text, -1) }

// HasMask reports whether text holds something of the form of a mask.
func HasMask(text string) bool {
	return strings.Contains(text, maskPrefix) && maskPattern().MatchString(text)
}

// A masker chooses the masks for one text.
type masker struct {
	mac   hash.Hash
	path  string
	masks map[string]string // by value
	taken map[string]bool
}

func newMasker(key []byte, path, text string) *masker {
	m := &masker{mac: hmac.New(sha256.New, key), path: path, masks: map[string]string{}, taken: map[string]bool{}}
	for _, literal := range Masks(text) {
		m.taken[literal] = true
	}
	return m
}

// maskOf returns the mask for value. It is short, so it can equal the mask of
// another value, or some text that was in the file already. The next one is
// tried then, because a mask must have only one meaning when it is restored.
func (m *masker) maskOf(value string) string {
	for attempt := 0; m.masks[value] == ""; attempt++ {
		m.mac.Reset()
		m.mac.Write(fmt.Appendf(nil, "%d\x00%s\x00%s", attempt, m.path, value))
		if mask := maskPrefix + hex.EncodeToString(m.mac.Sum(nil)[:4]) + "]"; !m.taken[mask] {
			m.masks[value], m.taken[mask] = mask, true
		}
	}
	return m.masks[value]
}

// MayOverlapMask reports whether an occurrence of literal in masked text could
// lie partly or wholly inside a mask. Letter case is ignored. If it could not,
// a text that lacks literal also lacks it after masking.
func MayOverlapMask(literal string) bool {
	// Going through upper case also folds the few other letters that match an ASCII one.
	literal = strings.ToLower(strings.ToUpper(literal))
	if literal == "" {
		return false
	}
	for i := range len(maskShape) {
		if startsAlike(literal, maskShape[i:]) {
			return true
		}
	}
	for i := range len(literal) {
		if startsAlike(literal[i:], maskShape) {
			return true
		}
	}
	return false
}

// startsAlike reports whether text fits a part of maskShape until either ends.
func startsAlike(text, shape string) bool {
	for i := range min(len(text), len(shape)) {
		if shape[i] == '#' && !hexDigits[text[i]] || shape[i] != '#' && shape[i] != text[i] {
			return false
		}
	}
	return true
}
