package redact

import (
	"strings"
	"sync"
)

const (
	maxName      = 80
	maxSeparator = 160
	maxLookBack  = 256
	// Other names are looked for inside a word up to this length. Reading a
	// longer one again for each name in it would take quadratic time.
	maxRescanned = 256
)

var nameDictionary = sync.OnceValue(func() *dictionary { return newDictionary(nameKeywords) })

const (
	closeName = `(?:\\*["'\x60])?(?:\[\d*)?\]?`
	// valueField leads from a name to a value in the next field, as in name: PASSWORD, value: …
	valueField = `["']?(?:,\s*|\s+)[+-]?\s*"?[Vv]alue"?[ \t]*[:=][ \t]*`
)

// beforeQuoted lists what can join a name to a value that is in quotes.
var beforeQuoted = []string{
	valueField,
	`(?:\??: ?| )&?[\w.]+(?:\[\]|\?)? ?= ?`,                    // password: string = "…"
	closeName + `\)?[ \t]*(?:\|\||\?\?|or)[ \t]*`,              // env.PASSWORD || "…"
	`["'][ \t]*,\s*(?:default ?= ?)?`,                          // define('PASSWORD', '…')
	closeName + `[ \t]*(?:[:=]|=>|:=|[=!]==?)[ \t]*(?:\(\s*)?`, // "password": "…"
	`\(|[ \t]+`, // setPassword("…"), PASSWORD '…'
}

// beforeAny lists what can join a name to a value that may lack quotes.
var beforeAny = []string{
	valueField,
	`:[ \t]*[|>][+-]?\r?\n[ \t]+`, // a block in YAML
	`(?:</(?:key|name)>\s*<(?:string|value)|")?>(?:<!\[CDATA\[)?`, // <password>…</password>
	`:-|` + closeName + `[ \t]*(?:=>|[:?]?=|:)[ \t]*`,             // password=…
	`[ \t]+`, // --password …
}

// separator matches from the end of a name to its value. Group 1 is the opening quote after beforeQuoted.
var separator = lazyRegexp(`^(?:(?:` + strings.Join(beforeQuoted, "|") + `)((?:[bru@LN]|\\*)["'\x60])|` + strings.Join(beforeAny, "|") + `)`)

// scheme matches the word before the credential in an Authorization header.
var scheme = lazyRegexp(`^(?:Basic|Bearer|Token) `)

// An assignment is a name, and the start of the value that is given to it.
type assignment struct {
	before string // the line up to the name, or its last maxLookBack bytes
	name   string
	joint  string // what stands between the name and the value
	start  int    // the offset of the value, or of its opening quote
}

// findAssignments adds the values that are given to a name such as "password".
func (s *scanner) findAssignments() {
	done := 0
	for at := range nameDictionary().matches(s.lower) {
		if at < done {
			continue
		}
		name := span{start: nameBytes.skipBack(s.text, at, maxName), end: nameBytes.skip(s.text, at)}
		done = name.end
		if name.end-name.start > maxName {
			continue
		}
		value, h := s.valueOf(name)
		value.start += len(scheme().FindString(value.in(s.text)))
		if isCredential(value.in(s.text), h) && !isLabel(name.in(s.text), value.in(s.text)) {
			s.add(value.start, value.end)
		}
		if value.end-value.start > maxRescanned && unquotedBytes.all(value.in(s.text)) {
			done = value.end
		}
	}
}

// valueOf returns the value after a name, and the hint that the name gives to it.
// The way in which the two are joined can weaken the hint.
func (s *scanner) valueOf(name span) (span, hint) {
	h := hintOf(name.in(s.text))
	if h == noHint {
		return span{}, noHint
	}
	match := separator().FindStringSubmatchIndex(ahead(s.text, name.end, maxSeparator))
	if match == nil {
		return span{}, noHint
	}
	read, start := s.unquotedValue, name.end+match[1]
	if match[2] >= 0 {
		read, start = s.quotedValue, name.end+match[2]
	} else if next := ahead(s.text, start, 1); next == `"` || next == "'" {
		read = s.quotedValue
	}
	value, limit := read(assignment{
		before: s.text[lineBytes.skipBack(s.text, name.start, maxLookBack):name.start],
		name:   name.in(s.text),
		joint:  s.text[name.end:start],
		start:  start,
	})
	return value, min(h, limit)
}

// isInString guesses whether the name is inside a string that one of quotes opened.
func (a assignment) isInString(quotes string) bool {
	return strings.ContainsFunc(quotes, func(quote rune) bool { return strings.Count(a.before+a.joint, string(quote))%2 == 1 })
}

// isLabel reports whether a value is rather a caption or the name of something,
// as in "password": "Wachtwoord" or secret: "DB_LOGIN".
func isLabel(name, value string) bool {
	if !wordBytes.all(value) || !isWords(value) {
		return false
	}
	return isConstant(value) && strings.Contains(value, "_") || !isConstant(name) && uppers[value[0]] && lowers.all(value[1:])
}
