package redact

import (
	"slices"
	"strings"
)

// A hint is how strongly the text around a value says that it is a credential.
// The weaker the hint, the more the value itself must look like one.
type hint int

const (
	noHint     hint = iota
	weakHint        // as from "key": the value must be long and random
	mediumHint      // as from "token": the value must be more than words
	strongHint      // as from "password": any value that is no placeholder
)

// nameKeywords are in every name that gives a hint. "pw" is listed with what
// can follow it, because a keyword of two bytes would slow the search for all.
var nameKeywords = []string{
	"pass", "pwd", "psk", "secret", "token", "key", "auth", "cred", "salt", "sig",
	"pw ", "pw\t", "pw:", "pw=", "pw_", `pw"`, "pw'", `pw\`, "pw>", "pw(", "pw[", "pw*",
}

const (
	passwordWords wordList = " password passwd passphrase secret secretkey requirepass masterauth rootpw bindpw dbpw adminpw "
	tokenWords    wordList = " pass pw pwd psk token apikey authtoken accesstoken passcode "
	keyWords      wordList = " key keys accesskey privatekey auth authorization credential credentials creds secrets tokens passwords salt sig signature "

	// After these words, a "key" is one that a service issued.
	issuedKinds wordList = " access account admin api app auth private subscription "
	// After these words, a "key" may be one that a person chose.
	chosenKinds wordList = " encryption jwt master secret signing "
	// These words make a "pass", a "pw" or a "pwd" a password beyond doubt.
	accountKinds wordList = " admin database db ftp mail mysql redis root smtp user "
	// After these words, the name is about a credential but does not hold one.
	aboutWords wordList = " allow change enable enter existing forgot generate has hide invalid is missing need no require reset show use "
	// With these words before "key" or "token", the value is no secret however random it is.
	publicKinds wordList = " cache continuation foreign gpg host idempotency next object page partition primary pub public publishable row site sort "
	// A name that ends in one of these words holds something else than the credential.
	otherEndings wordList = " address algorithm arn class code digest dir endpoint etag field file filename fingerprint hash header id ids label" +
		" length message method name names path pattern prefix ref regex sha sock type uri url version "
	// These words at the end of a name do not change what it holds.
	variantWords wordList = " base confirm confirmation dev live local new old plain prod production raw staging str string test value "
)

// hintOf judges the name of a variable, field, option or header.
func hintOf(name string) hint {
	var words []string
	for word := range pieces(name) {
		if !digits[word[0]] {
			words = append(words, strings.ToLower(word))
		}
	}
	for len(words) > 1 && variantWords.has(words[len(words)-1]) {
		words = words[:len(words)-1]
	}
	if len(words) == 0 {
		return noHint
	}
	last, before := words[len(words)-1], ""
	if len(words) > 1 {
		before = words[len(words)-2]
	}
	switch {
	case otherEndings.has(last), publicKinds.has(before) && (last == "key" || last == "token"):
		return noHint
	case last == "pw" && base64Bytes.all(name) && isRandom(name): // Encoded data often ends in two such letters.
		return noHint
	case passwordWords.has(last), strings.HasSuffix(last, "password"), strings.HasSuffix(last, "secret"):
		if slices.ContainsFunc(words, aboutWords.has) {
			return mediumHint
		}
		return strongHint
	case chosenKinds.has(before) && last == "key", accountKinds.has(before) && (last == "pass" || last == "pw" || last == "pwd"):
		return strongHint
	case tokenWords.has(last), issuedKinds.has(before) && last == "key", strings.HasSuffix(last, "pass") && last != "bypass" && last != "compass":
		return mediumHint
	case slices.ContainsFunc(words, isCredentialWord):
		return weakHint
	}
	return noHint
}

func isCredentialWord(word string) bool {
	return passwordWords.has(word) || tokenWords.has(word) || keyWords.has(word)
}
