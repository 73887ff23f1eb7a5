package redact

import (
	"strings"
	"sync"
)

const (
	maxName      = 80
	maxSeparator = 160
	maxLookBack  = 256
	maxFields    = 640 // how far a parameter's default can be from its name
	// Other names are looked for inside a word up to this length. Reading a
	// longer one again for each name in it would take quadratic time.
	maxRescanned = 256
)

var nameDictionary = sync.OnceValue(func() *dictionary { return newDictionary(nameKeywords) })

const (
	closeName = `(?:\\*["'\x60])?(?:\[\d*)?\]?`
	// lineBreak leads to an indented line, also past a comment or in a diff. gap is the space before a value, where a formatter may wrap.
	lineBreak = `[ \t]*(?:\\|# .*|// .*)?\r?\n[+-]?(?:\t|  )[ \t]*`
	gap       = `(?:` + lineBreak + `|[ \t]*)`
	// valueField leads from a name to a value in the next field, as in name: PASSWORD, value: …
	valueField = `["']?(?:,\s*|:?\s+)[+-]?\s*"?[Vv]alue"?[ \t]*[:=]` + gap
	// emphasis ends a caption, as in **Password:** …
	emphasis = `(?:\*\*?|</\w+>):[ \t]*|:(?:\*\*?|__?|</\w+>)[ \t]+`
	// typeName matches a type such as str, &'static [u8], Final[str] or VARCHAR(20).
	typeName = `(?:[&*?]|'\w+ |const |\[\d*\])*(?:[A-Za-z_.:]+\d{0,2}|\[[\w; ]+\])(?:[<\[(][^=\n]*[>\])])?\??`
	// calls matches the start of the calls that a string is passed to, as in Some(String::from("…")).
	calls = `(?:(?:new |[&*]|\[\])?[A-Za-z_][\w.:]*(?:\(\)\.\w+)?\(\s*(?:default ?= ?)?)*`
)

// beforeQuoted lists what can join a name to a value that is in quotes.
var beforeQuoted = []string{
	valueField,
	emphasis,
	`(?:\?? *:[ \t]*|[ \t]+(?:As )?)` + typeName + `(?: ?\| ?\w+)*` + gap + `:?=` + gap, // password: string = "…"
	closeName + `\)?` + gap + `(?:(?:\|\||\?\?)=?|\?:|or)` + gap,                        // env.PASSWORD || "…"
	`["'][ \t]*,\s*`, // define('PASSWORD', '…')
	closeName + `(?:[ \t]*:|` + gap + `(?:=|=>|:=|<-|[=!]==?))` + gap + `(?:\(\s*)?`, // "password": "…"
	`\(\s*|\{|[ \t]+`, // setPassword("…"), PASSWORD '…'
}

// beforeAny lists what can join a name to a value that may lack quotes.
var beforeAny = []string{
	valueField,
	`:[ \t]*[|>][+-]?\r?\n[ \t]+`, // a block in YAML
	`: +(?:&[\w-]+|!!str) +`,      // an anchor or a tag in YAML
	emphasis,
	`(?:</(?:key|name)>\s*<(?:string|value)|")?>\s*(?:<!\[CDATA\[)?`, // <password>…</password>
	`:-|` + closeName + `[ \t]*(?:=>|[:?]?=|:)` + gap,                // password=…
	`[ \t]+`, // --password …
}

// These match from the end of a name to its value. They are two, because Go matches
// a pattern of more than 500 instructions by a much slower method.
var (
	// In quotedSeparator, the groups are the calls and the opening quote.
	quotedSeparator = lazyRegexp(`^(?:` + strings.Join(beforeQuoted, "|") + `)(` + calls + `)((?:[bru@LN]|r#|\\*)["'\x60])`)
	anySeparator    = lazyRegexp(`^(?:` + strings.Join(beforeAny, "|") + `)`)
)

// parameterFields matches the fields after the name of a declared parameter, as in variable "password" { type = string, default = … }.
// Its group is the name of the default. It passes only known fields, so that it stays in one declaration.
var parameterFields = lazyRegexp(`^["']?[ :]*\{?(?:[\s,+-]*"?(?:# .*|validation \{(?s:.*?)(?:\n[\s+-]*\}|$)|[Dd]escription: [^"'\n].*|` +
	`(?i:type|description|sensitive|nullable|noecho|required|help|doc|env|format|m(?:in|ax)length)"?[ \t]*[:=](?:"(?:[^"\\\n]|\\.)*"|'[^'\n]*'|[^"{},\n])*))*` +
	`(?:[\s,+-]*"?([Dd]efault(?:Value)?)"?[ \t]*[:=])?`)

// scheme matches the word before the credential in an Authorization header.
var scheme = lazyRegexp(`^(?:Basic|Bearer|Token) `)

// An assignment is a name, and the start of the value that is given to it.
type assignment struct {
	before string // the line up to the name, or its last maxLookBack bytes
	name   string
	joint  string // what stands between the name and the value
	calls  string // the calls that the value is passed to, which follow the joint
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
	from := s.skipToDefault(name.end)
	a := assignment{before: s.text[lineBytes.skipBack(s.text, name.start, maxLookBack):name.start], name: name.in(s.text)}
	read, window := s.quotedValue, ahead(s.text, from, maxSeparator)
	if match := quotedSeparator().FindStringSubmatch(window); match != nil {
		a.start = from + len(match[0]) - len(match[2])
		a.joint, a.calls = s.text[from:a.start-len(match[1])], match[1]
	}
	// In settings, what looks like a call that is never closed is the start of a password.
	if a.joint == "" || a.calls != "" && s.format == settingsFormat && !strings.Contains(ahead(s.text, a.start, maxFields), s.text[a.start:a.start+1]+")") {
		if a.joint, a.calls = anySeparator().FindString(window), ""; a.joint == "" {
			return span{}, noHint
		}
		a.start = from + len(a.joint)
		if next := ahead(s.text, a.start, 1); next != `"` && next != "'" {
			read = s.unquotedValue
		}
	}
	value, limit := read(a)
	return value, min(h, limit)
}

// skipToDefault returns the end of the word "default" if the name that ends at
// from declares a parameter that has one, and else from.
func (s *scanner) skipToDefault(from int) int {
	fields := ahead(s.text, from, maxFields)
	if from <= s.fieldsEnd || !strings.Contains(fields, "efault") {
		return from
	}
	match := parameterFields().FindStringSubmatchIndex(fields)
	s.fieldsEnd = from + match[1]
	return from + max(0, match[3])
}

// isWrapped reports whether the value opens the line after its name, other than in a block of YAML.
func (a assignment) isWrapped() bool {
	return strings.HasSuffix(strings.TrimRight(a.joint, " \t+-"), "\n") && strings.IndexAny(strings.TrimLeft(a.joint, ": \t"), "|>") != 0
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
