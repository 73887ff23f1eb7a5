package redact

import "strings"

var (
	// lineOpening matches what may stand before the first name on a line.
	lineOpening = lazyRegexp(`^[\s+#;-]*(?:(?:export|ENV|ARG|set)\s+)?[\w.:/\[\]-]*$`)
	// nextPair matches the start of the next setting in a list or a connection string.
	nextPair = lazyRegexp(`^(?:(?:[&,]|; ?|&amp;)[A-Za-z][\w .-]{1,30}=|</)`)
	// expression matches the start of a call, an index, a field or another piece of code.
	expression = lazyRegexp(`^(?:[!&*$@]*[A-Za-z_][\w-]*(?:[(\[<]|(?:\??\.|::|->)[A-Za-z_$][\w$]*(?:$|[^\w$@#%^]))|[(\[{=:])`)
	// settingsReference matches a tag, an alias, a variable or a call in a settings file.
	settingsReference = lazyRegexp("^(?:![A-Za-z!]+(?: |$)|[*&][A-Za-z_-]+(?: |$)|`.*`$|" +
		`(?:var|local|data|module|env|process|os|self|config|settings)\.[A-Za-z_]|[\w.]+\(.*\)$)`)
	// loneWord matches a line that holds one value, and no further setting, item or comment.
	loneWord = lazyRegexp(`^[^\s#;=-][^\s=]*[^\s:=]=*(?:[ \t]+#|[ \t]*(?:[\r\n]|$))`)

	unquotedBytes = setOf(" \t\r\n\"'`\\").inverse()
	visibleBytes  = setOf(" \t\r\n").inverse()
	elementBytes  = setOf("<>\r\n").inverse()
)

// unquotedValue returns the value that a assigns, and the strongest hint that it can have.
func (s *scanner) unquotedValue(a assignment) (span, hint) {
	var value span
	switch {
	case strings.Contains(a.joint, ">") && !strings.ContainsAny(a.joint, "=:"):
		return s.elementValue(a)
	case a.isWrapped() && !loneWord().MatchString(ahead(s.text, a.start, maxPhrase)):
		return value, noHint
	case s.format == settingsFormat && strings.TrimSpace(a.joint) != "" && a.opensLine():
		line, _, _ := strings.Cut(s.text[a.start:lineBytes.skip(s.text, a.start)], " #")
		value = span{start: a.start, end: a.start + len(strings.TrimRight(line, " \t"))}
	case s.format == mixedFormat && a.joint == "=" && isConstant(a.name) && a.opensLine(): // a script or an environment
		value = span{start: a.start, end: visibleBytes.skip(s.text, a.start)}
	default:
		return s.inlineValue(a)
	}
	if text := value.in(s.text); settingsReference().MatchString(text) || strings.HasPrefix(text, "`") && s.format == mixedFormat {
		return value, noHint
	}
	return value, strongHint
}

func (a assignment) opensLine() bool {
	return len(a.before) < maxLookBack && lineOpening().MatchString(a.before)
}

// elementValue is unquotedValue for the text of an XML element.
func (s *scanner) elementValue(a assignment) (span, hint) {
	value := span{start: a.start, end: elementBytes.skip(s.text, a.start)}
	switch {
	case strings.HasSuffix(a.joint, "[") && strings.HasSuffix(value.in(s.text), "]]"):
		value.end -= len("]]")
	case !strings.HasPrefix(strings.TrimSpace(ahead(s.text, value.end, maxSeparator)), "</"), strings.HasSuffix(a.before, "/"):
		return value, noHint
	case a.joint == `">`: // The name is in an attribute, so the text may be a caption.
		return value, mediumHint
	}
	return value, strongHint
}

// inlineValue is unquotedValue where other text may follow on the line.
func (s *scanner) inlineValue(a assignment) (span, hint) {
	value := s.word(a)
	text := value.in(s.text)
	isCode := s.format == codeFormat && !a.isInString("\"'`")
	switch {
	case len(text) < minValue, expression().MatchString(text), s.format == codeFormat && strings.ContainsAny(text, "(){}[]"):
		return value, noHint
	case strings.EqualFold(a.name, "pass") && a.joint != "=": // the report of a test
		return value, noHint
	case strings.TrimSpace(a.joint) == "":
		isSetting := a.opensLine() && (s.format == settingsFormat || isConstant(a.name) || s.endsLine(value.end))
		if !isCode && (isSetting || a.name[0] == '-') {
			return value, mediumHint
		}
		return value, noHint
	case isCode: // It is a variable, unless it is a token in a comment or in a string of several lines.
		if tokenBytes.all(text) && digits.count(text) > 0 {
			return value, weakHint
		}
		return value, noHint
	case a.joint == ":-", a.joint == "=" && (isConstant(a.name) || strings.HasSuffix(a.before, ";")):
		return value, strongHint
	}
	return value, mediumHint
}

// word returns the word that a assigns, without the punctuation or the settings that follow it.
func (s *scanner) word(a assignment) span {
	inQuery := strings.HasSuffix(a.before, "?") || strings.HasSuffix(a.before, "&")
	end := a.start
	for ; end < len(s.text) && unquotedBytes[s.text[end]]; end++ {
		c := s.text[end]
		if c == '&' && inQuery || strings.IndexByte("&,;<", c) >= 0 && nextPair().MatchString(ahead(s.text, end, maxName)) {
			break
		}
	}
	punctuation := ",;.:)]}"
	if strings.ContainsAny(s.text[a.start:end], "{[(") {
		punctuation = ",;"
	}
	return span{start: a.start, end: a.start + len(strings.TrimRight(s.text[a.start:end], punctuation))}
}
