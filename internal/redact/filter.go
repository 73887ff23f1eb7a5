// Package redact masks credentials in text on its way to the model, and puts
// them back when the model saves an edited copy of that text.
//
// Tokens of known services are found by the rules of gitleaks. Passwords,
// private keys and tokens of no known shape are found by rules of our own.
// Nothing in a text or in a project's settings can switch a rule off.
package redact

import (
	"crypto/sha256"
	"hash/maphash"
	"slices"
	"strings"
	"sync"
)

// A Filter masks credentials. It is safe for concurrent use.
type Filter struct {
	key   func() []byte
	seeds [2]maphash.Seed

	scanned cache[textID, span]   // where the credentials of a text are
	typed   cache[string, digest] // by path, the sorted values that the model wrote there itself
}

// A textID identifies the input of a scan. The hashes have random seeds, so a
// text cannot be made to collide with another.
type textID struct {
	format format
	hashes [2]uint64
}

// A digest stands for a value that must not stay in memory.
type digest [sha256.Size]byte

func digestOf(value string) digest { return sha256.Sum256([]byte(value)) }

func (d digest) compare(other digest) int { return slices.Compare(d[:], other[:]) }

// New returns a Filter that has loaded no rules yet. key returns the
// installation's random secret. It is called at most once, when the first
// credential is found.
func New(key func() []byte) *Filter {
	return &Filter{key: sync.OnceValue(key), seeds: [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}}
}

// Masked is a text whose credentials are replaced by masks.
type Masked struct {
	Text  string // the text with masks; the very same string if nothing was found
	Lines []int  // the lines that hold a mask, ascending from 1

	filter  *Filter
	secrets map[string]secret // by mask
	typed   []digest          // the filter's entry for the path when the text was masked
}

// wasTyped reports whether the model itself wrote value to the file.
func (m Masked) wasTyped(value string) bool {
	_, found := slices.BinarySearchFunc(m.typed, digestOf(value), digest.compare)
	return found
}

// A secret is what one mask stands for.
type secret struct {
	value    string
	uses     int  // how often the mask is in the text
	headless bool // see [span]
}

// Mask replaces each credential in text with a mask such as [masked:1a2b3c4d].
// Line breaks stay as they are, so a value of several lines gets a mask on each.
//
// path is the file's absolute path, or a label such as "command output" or a
// URL for text that is no file. Its name decides how unquoted values are read.
// One value always gets the same mask in one path, and another in any other.
//
// A value that the model itself wrote to path is left as it is; see [Masked.Restore].
func (f *Filter) Mask(path, text string) Masked {
	m := Masked{Text: text, filter: f}
	spans := f.scan(path, text)
	if m.typed, _ = f.typed.get(path); len(m.typed) > 0 {
		spans = slices.DeleteFunc(slices.Clone(spans), func(s span) bool { return m.wasTyped(s.in(text)) })
	}
	if len(spans) == 0 {
		return m
	}

	masks := newMasker(f.key(), path, text)
	m.secrets = map[string]secret{}
	var out strings.Builder
	out.Grow(len(text))
	line, done := 1, 0
	for _, s := range spans {
		line += strings.Count(text[done:s.start], "\n")
		m.Lines = append(m.Lines, line)
		mask := masks.maskOf(s.in(text))
		before := m.secrets[mask]
		m.secrets[mask] = secret{value: s.in(text), uses: before.uses + 1, headless: before.headless || s.headless}
		out.WriteString(text[done:s.start])
		out.WriteString(mask)
		done = s.end
	}
	out.WriteString(text[done:])
	m.Text, m.Lines = out.String(), slices.Compact(m.Lines)
	return m
}

// scan is [findCredentials] behind the cache. The caller must not change the result.
func (f *Filter) scan(path, text string) []span {
	id := textID{formatOf(path), [2]uint64{maphash.String(f.seeds[0], text), maphash.String(f.seeds[1], text)}}
	spans, found := f.scanned.get(id)
	if !found {
		spans = findCredentials(id.format, text)
		f.scanned.put(id, spans)
	}
	return spans
}
