package redact

import (
	"iter"
	"math"
	"strings"
	"unicode"
)

// minValue is the length of the shortest value that is masked.
const minValue = 4

const (
	// A value of plain words that has one of these is a label, a type or a dummy.
	dummyWords wordList = " admin any bar baz bool boolean bytes change changeit changeme changethis default demo dev disabled dummy empty enabled env fake false foo foobar" +
		" guest here hidden include insert int integer invalid key masked mock mysql nil none not null nullable number omit optional pass passphrase passwd password passwords" +
		" postgres pwd redacted replace required root sample secret secrets some str string test testing text todo token true undefined unknown unset user username value wrong yes "

	// A value that has one of these words is an example, whatever else it has.
	exampleWords wordList = " changeme example placeholder redacted your "
)

var (
	// interpolation matches a part of a value that a program fills in.
	interpolation = lazyRegexp(`\$\{[\w.]+(?:[^\w.].*)?\}|\$\(\w+(?: .*|\))|\{\{.*\}\}|#\{[\w@.]+.*\}|\{\$?[\w.]*(?:\[.*\]|\(.*\))?\}|<%.*%>|%\(\w+\)|\\\(\w+\)`)

	// reference matches a value that stands for the real one, or that is plainly something else.
	reference = lazyRegexp(`^(?:` + strings.Join([]string{
		`\$(?:[A-Za-z_][\w.:>-]*|\d)$|\$[{(]|\{[{%]|%[\w.():]+%$|%[\d.+#-]*[a-z]$|@[\w.]+@$|__\w+__$`, // a variable
		`<.*>$|\[.*\]$|\(.*\)$|\{.*\}$`,       // a description, or a structure
		`[a-z][a-z0-9+]*://|(?:arn|npm|urn):`, // an address
		`(?:~|\.\.?)/|[A-Z]:\\|/(?:etc|home|mnt|opt|private|root|run|srv|tmp|usr|var|Users)/`, // a path
		`[~^v]?\d+\.\d+\.\d`,                 // a version
		`[a-z]+(?:\|[a-z_]+(?::[\w,.]+)?)+$`, // a list of validation rules
		`ENC[\[(]`,                           // an encrypted value
		`-----`,                              // a PEM block, which has a rule of its own
	}, "|") + `)`)

	vowels    = setOf("aeiouyAEIOUY")
	wordBytes = setOf(upperChars + lowerChars + "_-")
)

// isCredential judges a value, given the hint from the text around it.
func isCredential(value string, h hint) bool {
	if h == noHint || len(value) < minValue || h == weakHint && !isRandom(value) {
		return false
	}
	if isExample(value) || reference().MatchString(value) || strings.Contains(value, maskPrefix) {
		return false
	}
	// A generated password with symbols can hold what looks like an interpolation by chance.
	if strings.ContainsAny(value, "{(<") && interpolation().MatchString(value) {
		return isRandom(interpolation().ReplaceAllLiteralString(value, ""))
	}
	if isRandom(value) {
		return true
	}
	switch {
	case value[0] == '/' && digits.count(value) == 0, strings.IndexFunc(value, isLetterOrDigit) < 0:
		return false
	case digits.all(value):
		return h == strongHint && len(value) >= 6
	case strings.Contains(value, " "):
		return h == strongHint && isPassphrase(value)
	case digits.count(value) > 0:
		return h == strongHint || !strings.ContainsAny(strings.TrimRight(value, "="), "=,()[]{}") && (len(value) >= 8 && letters.count(value) > 0 || len(value) >= 6 && isWords(value))
	case len(value) >= 16 && (lowers.all(value) || uppers.all(value)):
		return true
	}
	return h == strongHint && isASCII(value) && (!hasWord(value, dummyWords) || strings.ContainsAny(value, "!#"))
}

// isPassphrase tells a password with spaces from a message. It has a digit
// among few words, or it has several words and neither capitals nor punctuation.
func isPassphrase(value string) bool {
	spaces := strings.Count(value, " ")
	if hasWord(value, dummyWords) {
		return false
	}
	return digits.count(value) > 0 && (spaces == 1 || !isWords(value)) || spaces > 1 && lowers.count(value)+spaces == len(value)
}

func isLetterOrDigit(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII })
}

// isExample reports whether a value is plainly made up, or has a part left out.
func isExample(value string) bool {
	for _, filler := range []string{"xxxxx", "XXXXX", "****", "...", "…", "EXAMPLE"} {
		if strings.Contains(value, filler) {
			return true
		}
	}
	return strings.Trim(value, "xX") == "" || len(value) <= 64 && hasWord(value, exampleWords) && (isWords(value) || !isRandom(value))
}

// isRandom reports whether a value looks like the output of a key generator.
func isRandom(value string) bool {
	return len(value) >= 16 && strings.Count(value, " ") <= len(value)/24 && letters.count(value) > 0 &&
		isASCII(value) && entropy(value) >= 3 && !isWords(value)
}

// isDistinctive reports whether another occurrence of a credential is likely to
// be that credential, and not a common word or number.
func isDistinctive(value string) bool {
	switch {
	case len(value) >= 8 && !isWords(value):
		return true
	case letters.all(value):
		return len(value) >= 16
	case wordBytes.all(value), digits.all(value):
		return len(value) >= 12
	}
	return len(value) >= 6
}

// isWords reports whether most of a text can be pronounced, as a name or a path can.
func isWords(text string) bool { return spokenShare(text) >= 0.7 }

// isIdentifier is a stricter isWords, for text that has the shape of a known token.
func isIdentifier(text string) bool { return digits.count(text) == 0 && spokenShare(text) >= 0.85 }

// spokenShare returns the share of a text's letters and digits that are in words.
// Among lower case, a run of capitals is more often chance than a word.
func spokenShare(text string) float64 {
	spoken, total, constant := 0, 0, isConstant(text)
	for piece := range pieces(text) {
		total += len(piece)
		if isPronounceable(piece) && (constant || lowers[piece[1]]) {
			spoken += len(piece)
		}
	}
	return float64(spoken) / float64(max(total, 1))
}

func isConstant(name string) bool { return lowers.count(name) == 0 }

func isPronounceable(piece string) bool {
	consonants := 0 // in a row
	for i := range len(piece) {
		if consonants++; vowels[piece[i]] {
			consonants = 0
		} else if consonants > 4 || consonants > 3 && len(piece) < 7 {
			return false
		}
	}
	n := vowels.count(piece)
	return len(piece) >= 3 && n*6 >= len(piece) && n < len(piece)
}

func hasWord(text string, list wordList) bool {
	for piece := range pieces(text) {
		if list.has(strings.ToLower(piece)) {
			return true
		}
	}
	return false
}

// pieces yields the words and numbers of a text: "myAPIKey_2" has my, API, Key and 2.
func pieces(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for start := 0; start < len(text); {
			end := uppers.skip(text, start)
			switch {
			case digits[text[start]]:
				end = digits.skip(text, start)
			case end-start <= 1:
				end = lowers.skip(text, end)
			case end < len(text) && lowers[text[end]]:
				end-- // the last capital starts the next word
			}
			if end > start && !yield(text[start:end]) {
				return
			}
			start = max(end, start+1)
		}
	}
}

// entropy returns the Shannon entropy of text, in bits per byte.
func entropy(text string) float64 {
	var counts [256]int32
	for i := range len(text) {
		counts[text[i]]++
	}
	bits := 0.0
	for _, n := range counts {
		if n > 0 {
			share := float64(n) / float64(len(text))
			bits -= share * math.Log2(share)
		}
	}
	return bits
}
