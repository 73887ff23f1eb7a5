package redact

import (
	"encoding/base64"
	"math/rand/v2"
	"slices"
	"strings"
)

// Every credential in these tests is made at run time, so that the source holds none.

func newFilter() *Filter { return New(func() []byte { return []byte("key of the tests") }) }

// A faker makes credentials, the same ones for the same seed.
type faker struct{ *rand.Rand }

func newFaker(seed uint64) faker { return faker{rand.New(rand.NewPCG(seed, 0))} }

func pick[T any](f faker, list []T) T { return list[f.IntN(len(list))] }

func (f faker) chars(alphabet string, n int) string {
	out := make([]byte, n)
	for i := range out {
		out[i] = alphabet[f.IntN(len(alphabet))]
	}
	return string(out)
}

func (f faker) alnum(n int) string { return f.chars(alnumChars, n) }
func (f faker) hex(n int) string   { return f.chars(digitChars+"abcdef", n) }
func (f faker) github() string     { return "ghp" + "_" + f.alnum(36) }
func (f faker) google() string     { return "AI" + "zaSy" + f.alnum(33) }

// password returns the kind of password that a person chooses.
func (f faker) password() string {
	return pick(f, []string{"Summer", "Winter", "tiger", "Blue_moon"}) + f.chars(digitChars, 4) + pick(f, []string{"!", "x", "#a", "*Z"})
}

// keyLines returns the body of a private key. Its last line is short.
func (f faker) keyLines() []string {
	raw := make([]byte, 48*(3+f.IntN(4))+4+f.IntN(20))
	for i := range raw {
		raw[i] = byte(f.Uint32())
	}
	var lines []string
	for line := range slices.Chunk([]byte(base64.StdEncoding.EncodeToString(raw)), 64) {
		lines = append(lines, string(line))
	}
	return lines
}

func armor(edge, kind string) string { return "-----" + edge + " " + kind + "-----" }

func armored(kind string, body []string) []string {
	return slices.Concat([]string{armor("BEGIN", kind)}, body, []string{armor("END", kind)})
}

func pem(body []string) []string { return armored("RSA PRIVATE KEY", body) }

// framed puts each line between two texts.
func framed(before string, lines []string, after string) string {
	return before + strings.Join(lines, after+before) + after
}

// shown returns masked text with each mask replaced by §, which stands for a credential in the tables.
func shown(m Masked) string { return maskPattern().ReplaceAllLiteralString(m.Text, "§") }
