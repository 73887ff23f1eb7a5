package redact

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"
	gitleaks "github.com/zricethezav/gitleaks/v8/config"
)

// A tokenRule describes the tokens of one service, in the terms of a gitleaks
// configuration. Only that data is taken from the library. Its detector
// compiles every rule at once, which takes longer than the bridge may take for
// its first answer. Its allowlists are not read, because they exempt whole files.
type tokenRule struct {
	ID          string
	Regex       string
	Keywords    []string // one of them is in or shortly before every token, in any letter case
	SecretGroup int      // the group that holds the token; 0 means the first that matched
	Entropy     float64  // a token has more bits per byte than this
	Path        string   // set if the rule is only for some files

	compiled func() *regexp.Regexp
}

// extraTokenRules are for the tokens that gitleaks misses.
var extraTokenRules = []tokenRule{
	{ID: "google-api-key", Keywords: []string{"aiza", "aq.a"}, Regex: `AIza[\w-]{30,}|\bAQ\.A[\w-]{40,}`, Entropy: 3},
	{ID: "google-oauth", Keywords: []string{"ya29.", "1//0", "gocspx-"}, Regex: `\b(?:ya29\.[\w.-]{20,}[\w-]|1//0[\w-]{30,}|GOCSPX-[\w-]{20,})`, Entropy: 3},
	{ID: "model-provider", Keywords: []string{"sk-", "gsk_", "xai-"}, Regex: `\b(?:sk-|gsk_|xai-)(?:[a-z0-9]{2,8}-){0,2}\w{8}[\w-]{24,}`, Entropy: 3.5},
	{ID: "stripe-webhook", Keywords: []string{"whsec_"}, Regex: `\bwhsec_[\w+/=]{24,}`, Entropy: 3},
	{ID: "discord-webhook", Keywords: []string{"/api/webhooks/"}, Regex: `/api/webhooks/\d+/([\w-]{40,})`, Entropy: 3},
	{ID: "telegram-bot", Keywords: []string{":aa"}, Regex: `\d{8,10}:AA[\w-]{33}`, Entropy: 3},
	// The three alternatives are "PRIVATE KEY" at each of its alignments in base64.
	{ID: "encoded-private-key", Keywords: []string{"ls0tls1crudjt"}, Regex: `LS0tLS1CRUdJT[\w+/]{0,24}(?:UFJJVkFURSBLRV|BSSVZBVEUgS0VZ|QUklWQVRFIEtFW)[\w+/=]{40,}`},
}

// isUsed reports whether a rule of gitleaks is applied. Some find names that are
// public. Others find text that is not one token, and our own rules for keys,
// assignments and phrases take their place.
func (r *tokenRule) isUsed() bool {
	const replaced wordList = " generic-api-key private-key curl-auth-header curl-auth-user "
	return r.Path == "" && !replaced.has(r.ID) && !strings.HasSuffix(r.ID, "-client-id")
}

type tokenRules struct {
	keywords  *dictionary
	byKeyword map[string][]*tokenRule
}

var loadTokenRules = sync.OnceValue(func() tokenRules {
	var config struct{ Rules []tokenRule }
	if err := toml.Unmarshal([]byte(gitleaks.DefaultConfig), &config); err != nil {
		panic("redact: the embedded rules are invalid: " + err.Error())
	}
	var keywords []string
	byKeyword := map[string][]*tokenRule{}
	for _, rule := range slices.Concat(config.Rules, extraTokenRules) {
		if !rule.isUsed() {
			continue
		}
		// Many rules start with this optional part of a name. It is slow and changes no token.
		pattern := strings.ReplaceAll(rule.Regex, `[\w.-]{0,50}?`, "")
		// Most rules want a quote, a space or the end of the text after a token. They
		// are shown a text that ends with the run, so any other punctuation will do too.
		rule.compiled = lazyRegexp(strings.ReplaceAll(pattern, `|$)`, `|[.:|/@%]|$)`))
		for _, keyword := range rule.Keywords {
			keyword = strings.ToLower(keyword)
			keywords = append(keywords, keyword)
			byKeyword[keyword] = append(byKeyword[keyword], &rule)
		}
	}
	return tokenRules{newDictionary(keywords), byKeyword}
})

const (
	minToken     = 14
	maxToken     = 16 << 10 // a longer run is encoded data, such as a picture
	keywordReach = 80       // how far before a token its keyword can start
)

var tokenBytes = setOf(alnumChars + "_-+/=.~:%|@")

// findTokens applies the token rules. Regular expressions are slow, so a rule
// sees only a long run of token bytes that has one of its keywords close by.
func (s *scanner) findTokens() {
	for start := 0; start < len(s.text); start++ {
		end := tokenBytes.skip(s.text, start)
		if end-start >= minToken && end-start <= maxToken && !isIdentifier(s.text[start:end]) {
			s.matchTokenRules(span{start: start, end: end})
		}
		start = end
	}
}

func (s *scanner) matchTokenRules(run span) {
	if run.start > 0 && s.text[run.start-1] == '\\' && strings.IndexByte("nrt", s.text[run.start]) >= 0 {
		run.start++ // the letter belongs to an escape sequence
	}
	rules := loadTokenRules()
	from := max(0, run.start-keywordReach)
	var tried []*tokenRule
	for at, keyword := range rules.keywords.matches(s.lower[from:run.end]) {
		for _, rule := range rules.byKeyword[keyword] {
			if !slices.Contains(tried, rule) {
				tried = append(tried, rule)
				s.matchTokenRule(rule, min(from+at, run.start), run)
			}
		}
	}
}

// matchTokenRule adds the tokens in run that rule finds when it starts reading at from.
func (s *scanner) matchTokenRule(rule *tokenRule, from int, run span) {
	window := s.text[:run.end]
	for _, match := range rule.compiled().FindAllStringSubmatchIndex(window[from:], -1) {
		start, end := rule.tokenOf(match)
		start, end = max(from+start, run.start), from+end
		if end <= start {
			continue
		}
		// Any short prefix turns up by chance in the middle of encoded data.
		if start > run.start && run.end-run.start >= 60 && base64Bytes.all(run.in(s.text)) && s.text[start-1] != '=' {
			continue
		}
		token := s.text[start:end]
		if entropy(token) > rule.Entropy && !isExample(token) && !isIdentifier(token) {
			s.add(start, nameBytes.skip(window, end)) // a service may have made its tokens longer
		}
	}
}

// tokenOf returns the part of a match that is the token.
func (r *tokenRule) tokenOf(match []int) (start, end int) {
	// A short or a named group only serves the pattern. Without another, the whole match is the token.
	for i := 2 * max(1, r.SecretGroup); i < len(match); i += 2 {
		if match[i+1]-match[i] >= minToken && r.compiled().SubexpNames()[i/2] == "" {
			return match[i], match[i+1]
		}
	}
	return match[0], match[1]
}
