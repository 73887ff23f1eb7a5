package redact

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A phrase is a fixed way to write a credential, other than an assignment.
type phrase struct {
	// pattern is matched at the phrase's keyword. Its group "value" is the
	// credential. If it has a group "user", a password equal to that is a default and no secret.
	pattern func() *regexp.Regexp
	hint    hint
	back    bool // match from the start of the word that holds the keyword
}

const (
	maxPhrase = 4 << 10

	headerValue   = `(?P<value>[\w.~+/=:|-]+)`
	argumentValue = `["']?(?P<value>[^\s"'\x60]+)`
	// otherArguments skips over a command's arguments, on continued lines too.
	otherArguments = `(?:[ \t]+(?:[^\s|;]+|\\\r?\n))*?[ \t]+`
)

func newPhrase(h hint, pattern string) phrase {
	return phrase{pattern: lazyRegexp("^" + pattern), hint: h}
}

// newCall returns the phrase for a call whose credential is the string after so many other arguments.
func newCall(h hint, others int) phrase {
	const argument = `(?:[^,(){}]|\([^()]*\)|\{[^{}]*\})+,\s*`
	return newPhrase(h, fmt.Sprintf(`[^(]*\((?:%s){%d}(?:b|\[\]byte\()?["'](?P<value>[^\s"']+)["']\s*[,)]`, argument, others))
}

var (
	mysqlPassword  = newPhrase(strongHint, `\w+`+otherArguments+`-p`+argumentValue)
	oraclePassword = newPhrase(strongHint, `(?:jdbc:oracle:\w+:|sqlplus (?:-\w+ )*)(?P<user>\w+)/\\?"?(?P<value>[^\s@"\\]+)\\?"?@`)
	secondArgument = newCall(mediumHint, 1)
	thirdArgument  = newCall(mediumHint, 2)
	signingKey     = newCall(strongHint, 1)
)

// phrases lists the phrases by their keyword, in lower case.
var phrases = map[string][]phrase{
	"://": {
		// A password may hold a slash, but digits before one are a port.
		newPhrase(strongHint, `://(?P<user>[^\s:/"'<>\[]*):(?P<value>(?:\d*[^\s\d/@"'<>\x60,][^\s@"'<>\x60]*|\d+)(?:@[^\s@/:,?"'<>\x60]+)*)@[\w\[${/]`),
		newPhrase(weakHint, `://(?P<value>[\w-]+):?@`),
	},
	"@tcp(":         {{pattern: lazyRegexp(`^(?P<user>[^\s:]*):(?P<value>\S+)@tcp\(`), hint: strongHint, back: true}},
	"authorization": {newPhrase(mediumHint, `(?i)authorization[\\"'\]]*[ \t]*(?:[:=,]|=>)?[ \t]*[\\"'\x60]*(?:token|apikey|api-key|key|bot|ssws) `+headerValue)},
	"bearer ":       {newPhrase(mediumHint, `(?i)bearer `+headerValue)},
	"basic ":        {newPhrase(mediumHint, `Basic (?P<value>(?:[\w+/]{4}){2,}(?:[\w+/]{2}==|[\w+/]{3}=)?)(?:$|[\s"'\x60\\<])`)},
	"identified ":   {newPhrase(strongHint, `(?i)identified (?:with \w+ )?by ["'](?P<value>[^"'\r\n]+)["']`)},
	"login ": {
		newPhrase(strongHint, `login (?P<user>\S+)\s+password (?P<value>\S+)[ \t]*(?:$|[\r\n])`),
		newPhrase(mediumHint, `login`+otherArguments+`-p[ =]`+argumentValue),
	},
	"curl ":                   {newPhrase(strongHint, `curl`+otherArguments+`(?:-u ?|--user[ =])["']?(?P<user>[^\s:"']*):`+argumentValue)},
	"mysql ":                  {mysqlPassword},
	"mysqldump ":              {mysqlPassword},
	"sshpass ":                {newPhrase(strongHint, `sshpass -p ?`+argumentValue)},
	"redis-cli ":              {newPhrase(strongHint, `redis-cli`+otherArguments+`-a `+argumentValue)},
	"mongosh ":                {newPhrase(strongHint, `mongosh`+otherArguments+`-p `+argumentValue)},
	"sqlplus ":                {oraclePassword},
	"jdbc:oracle:":            {oraclePassword},
	"convertto-securestring ": {newPhrase(strongHint, `\S+(?: -\w+)* ["'](?P<value>[^\s"']+)["']`)},

	"auth=(":               {secondArgument},
	"auth = (":             {secondArgument},
	"basicauth(":           {secondArgument},
	".login(":              {secondArgument},
	"networkcredential(":   {secondArgument},
	"passwordcredentials(": {secondArgument},
	"getconnection(":       {thirdArgument},
	"mysqli(":              {thirdArgument},
	"mysqli_connect(":      {thirdArgument},
	" pdo(":                {thirdArgument},
	"plainauth(":           {thirdArgument},
	"jwt.sign(":            {signingKey},
	"jwt.verify(":          {signingKey},
	"jwt.encode(":          {signingKey},
	"jwt.decode(":          {signingKey},
	"signedstring(":        {newCall(strongHint, 0)},
	"createhmac(":          {signingKey},
}

var phraseDictionary = sync.OnceValue(func() *dictionary { return newDictionary(slices.Collect(maps.Keys(phrases))) })

// findPhrases adds the credentials in URLs, HTTP headers, command lines and well-known calls.
func (s *scanner) findPhrases() {
	for at, keyword := range phraseDictionary().matches(s.lower) {
		// A phrase ends before its keyword comes again, which keeps the time linear.
		window := ahead(s.lower, at, maxPhrase)
		if next := strings.Index(window[1:], keyword); next >= 0 {
			window = window[:next+1]
		}
		for _, p := range phrases[keyword] {
			from := at
			if p.back {
				from = unquotedBytes.skipBack(s.text, at, maxName)
			}
			s.matchPhrase(p, from, at+len(window))
		}
	}
}

func (s *scanner) matchPhrase(p phrase, from, to int) {
	match := p.pattern().FindStringSubmatchIndex(s.text[from:to])
	if match == nil {
		return
	}
	group := func(name string) span {
		if i := p.pattern().SubexpIndex(name); i >= 0 {
			return span{start: from + match[2*i], end: from + match[2*i+1]}
		}
		return span{}
	}
	if value := group("value"); value.in(s.text) != group("user").in(s.text) && isCredential(value.in(s.text), p.hint) {
		s.add(value.start, value.end)
	}
}
