package redact

import "strings"

// concatenation matches the code between two strings, which looks like a quoted
// value in "password=" + value + "&".
var concatenation = lazyRegexp(`^(?:[ ,);:}\]]|["']? ?\. ?\$|["'] ?[.+]|\+.*[+(\[,] ?$|\..*[.(\[,] ?$)`)

// conversion matches the end of a call that only converts or wraps a string. Any other may look up a name.
var conversion = lazyRegexp(`(?:(?:^|[^\w.])(?:bytes?|rune|[Ss]tr|[Ss]tring|Some|_T|TEXT|F|sensitive|bcrypt)|` +
	`Secret(?:Str|String|Bytes|::new)|(?:::|Buffer\.)from|(?:Optional\.of|Hash::make|aws\.String|ptr\.To|GetBytes|encode))\(\s*$|default ?= ?$`)

// quotedValue returns the inside of the string that a assigns, and the strongest hint that it can have.
func (s *scanner) quotedValue(a assignment) (span, hint) {
	start := a.start + strings.IndexAny(s.text[a.start:], "\"'`") + 1
	quote := strings.TrimLeft(s.text[a.start:start], "bru#@LN") // with the backslashes that escape it
	if strings.HasPrefix(s.text[start:], quote+quote) {
		start += 2 * len(quote)
	}
	value := span{start: start, end: s.endOfString(start, quote)}

	mayEndString := a.isInString("\"'`") || len(a.before) == maxLookBack
	before, isSpaced := strings.TrimRight(a.before, `"'`), strings.TrimSpace(a.joint) == ""
	switch {
	case mayEndString && concatenation().MatchString(value.in(s.text)):
		return value, noHint
	case a.isWrapped() && strings.HasPrefix(s.text[value.end:], quote+":"): // the first key of a map
		return value, noHint
	case a.calls != "" && a.joint == "{": // a field of a structure
		return value, noHint
	case a.calls != "" && !conversion().MatchString(a.calls):
		if hintOf(a.name) == weakHint {
			return value, noHint
		}
		return value, weakHint
	case strings.HasSuffix(before, "? "): // two branches of a condition
		return value, weakHint
	case strings.Contains(strings.ToLower(a.joint), "value"): // two fields of a record
		return value, strongHint
	case strings.Contains(a.joint, ",") && !strings.Contains(a.joint, "=") && !s.isFirstArgument(a): // two items of a list
		return value, weakHint
	case isConstant(a.name):
		return value, strongHint
	case isSpaced && hintOf(a.name) == weakHint: // a word of a sentence
		return value, noHint
	case isSpaced, strings.ContainsAny(a.joint, ",("): // a statement or a call
		return value, mediumHint
	}
	return value, strongHint
}

// isFirstArgument reports whether the name's string follows an opening parenthesis, on its line or an earlier one.
func (s *scanner) isFirstArgument(a assignment) bool {
	name := a.start - len(a.calls) - len(a.joint) - len(a.name)
	return strings.HasSuffix(strings.TrimRight(s.text[max(0, name-maxLookBack):name], "\"' \t\r\n"), "(")
}

// endOfString returns the offset of the quote that closes a string. A string
// that is not closed on its line may have been cut off, and ends with its first word.
func (s *scanner) endOfString(start int, quote string) int {
	for end := start; !s.endsLine(end); end++ {
		if strings.HasPrefix(s.text[end:], quote) {
			return end
		}
		if s.text[end] == '\\' && !s.endsLine(end+1) {
			end++
		}
	}
	return nameBytes.skip(s.text, start)
}
