package account

import (
	"cmp"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"cloud.google.com/go/auth"
	"google.golang.org/genai"

	"gemini-bridge/internal/fault"
)

// Failure is why a request to Google failed, as far as is known.
type Failure struct {
	// Status is the HTTP status, or 0 if no answer came.
	Status int
	// Message is Google's words or the network's. It may hold a key.
	Message string
	// Delay is how long Google asks the caller to wait, or 0.
	Delay time.Duration

	quotaID   string // such as GenerateRequestsPerDayPerProjectPerModel
	untrusted bool   // the server's certificate was not accepted
	final     bool   // the request got nowhere, and would not the next time
}

// FailureOf reads an error of the SDK's.
func FailureOf(err error) Failure {
	if refusal, ok := errors.AsType[genai.APIError](err); ok {
		return failureOfRefusal(refusal)
	}
	if signIn, ok := errors.AsType[*auth.Error](err); ok && !signIn.Temporary() {
		return Failure{Status: http.StatusUnauthorized, Message: signIn.Error()}
	}
	f := Failure{untrusted: errors.As(err, new(*tls.CertificateVerificationError))}
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		f.final = lookup.IsNotFound
	}
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		// A gateway's URL may hold a secret.
		err, f.final = withURL.Err, f.final || withURL.Op == "parse" || fault.Mentions(withURL.Err.Error(), "unsupported protocol", "invalid header")
	}
	// Google's library gives no type to a failure of the machine's own service account.
	if f.Message = err.Error(); strings.HasPrefix(f.Message, "credentials: ") || strings.HasPrefix(f.Message, "metadata: ") {
		f.Status = http.StatusUnauthorized
	}
	return f
}

// FailureIn reads the words of another program that has called Google. They are
// often Google's JSON, at times inside more JSON. status is 0 if it is not known.
func FailureIn(status int, said string) Failure {
	f := Failure{Status: status, Message: said}
	for {
		var body struct {
			Error genai.APIError `json:"error"`
		}
		start := strings.Index(f.Message, "{")
		if start < 0 || json.NewDecoder(strings.NewReader(f.Message[start:])).Decode(&body) != nil || body.Error.Message == "" {
			return f
		}
		body.Error.Code = cmp.Or(body.Error.Code, f.Status)
		f = failureOfRefusal(body.Error)
	}
}

func failureOfRefusal(refusal genai.APIError) Failure {
	f := Failure{Status: refusal.Code, Message: cmp.Or(refusal.Message, refusal.Status)}
	var details []struct {
		RetryDelay string `json:"retryDelay"`
		Violations []struct {
			QuotaID string `json:"quotaId"`
		} `json:"violations"`
	}
	encoded, _ := json.Marshal(refusal.Details)
	_ = json.Unmarshal(encoded, &details) // Other kinds of detail have other fields.
	for _, detail := range details {
		if delay, err := time.ParseDuration(detail.RetryDelay); err == nil {
			f.Delay = delay
		}
		for _, violation := range detail.Violations {
			if !f.isDaily() {
				f.quotaID = violation.QuotaID
			}
		}
	}
	return f
}

var zeroLimit = regexp.MustCompile(`limit: 0\b`)

func (f Failure) isDaily() bool { return strings.Contains(f.quotaID, "PerDay") }

// IsPassing reports whether the same request may well succeed after a short wait.
func (f Failure) IsPassing() bool {
	switch f.Status {
	case 0:
		return !f.final && !f.untrusted
	case http.StatusTooManyRequests:
		return !f.isDaily() && !zeroLimit.MatchString(f.Message)
	}
	return f.Status == http.StatusRequestTimeout || f.Status >= http.StatusInternalServerError && f.Status != http.StatusNotImplemented
}

// Kind classifies the failure.
func (f Failure) Kind() fault.Kind {
	says := func(phrases ...string) bool { return fault.Mentions(f.Message, phrases...) }
	switch {
	case f.Status == http.StatusUnauthorized, f.Status == http.StatusForbidden, says("api key not valid", "api_key_invalid", "api key expired", "authentication failed"):
		return fault.Auth
	case f.Status == http.StatusTooManyRequests, says("quota", "resource_exhausted"):
		return fault.Quota
	case f.Status == http.StatusNotFound, f.Status == http.StatusGone,
		says("model", "entity") && says("not found", "no longer available", "deprecated", "retired", "modalities", "only supports text"):
		return fault.Model
	case f.Status == http.StatusRequestEntityTooLarge, says("exceeds the maximum number of tokens", "payload size exceeds"):
		return fault.TooLarge
	case f.Status == http.StatusBadRequest:
		return fault.Invalid
	}
	return fault.Unavailable
}

// Advice is the next step for the kinds of failure that depend on what was asked for.
type Advice struct {
	Model    string // how to choose another model
	TooLarge string // how to send less
	Invalid  string // what to check
}

// TextAdvice is for a conversation.
var TextAdvice = Advice{
	Model:    "Use pro, flash, flash-lite or a name that gemini_status lists",
	TooLarge: "Attach less, or start a new conversation",
	Invalid:  "Check the attachments, the model and the effort",
}

// Explain words the failure of a request for a model, with its cause and a next step.
func (a Account) Explain(f Failure, model string, advice Advice) error {
	quote := a.Quote(f.Message)
	switch kind := f.Kind(); {
	case kind == fault.Auth && a.Key == "":
		return fault.New(kind, "Google refused the sign-in (%s): %q. Check it, and that its project may use %s%s", a.Source, quote, model, a.credentialsAdvice())
	case kind == fault.Auth:
		return fault.New(kind, "Google rejected the API key (%s): %q. Put a valid one in ~/.gemini/.env; one in the client's environment overrides it", a.Source, quote)
	case kind == fault.Quota:
		return fault.New(kind, "%s", f.explainQuota(model, quote))
	case kind == fault.Model:
		return fault.New(kind, "Google does not offer %s for this; it may be mistyped or retired: %q. %s", model, quote, advice.Model)
	case kind == fault.TooLarge:
		return fault.New(kind, "the request is too large for %s: %q. %s", model, quote, advice.TooLarge)
	case kind == fault.Invalid:
		return fault.New(kind, "Google rejected the request for %s: %q. %s", model, quote, advice.Invalid)
	case f.untrusted:
		return fault.New(kind, "the certificate of Google's address is not trusted: %q. Behind a company proxy, name its certificate file in NODE_EXTRA_CA_CERTS in ~/.gemini/.env", quote)
	}
	return fault.New(fault.Unavailable, "%s could not answer: %q. Check the network, and try again or with another model", model, quote)
}

func (a Account) credentialsAdvice() string {
	if !a.vertex {
		return ""
	}
	return ". " + cloudAdvice
}

func (f Failure) explainQuota(model, quote string) string {
	const billing = "https://aistudio.google.com"
	switch {
	case zeroLimit.MatchString(f.Message):
		return fmt.Sprintf("this account has no quota at all for %s, so waiting will not help. Use another model, or turn on billing at %s", model, billing)
	case f.isDaily():
		return fmt.Sprintf("the daily quota for %s is used up. It resets at midnight Pacific time. Until then use another model, or raise the quota at %s", model, billing)
	case f.Delay > 0:
		return fmt.Sprintf("the quota for %s is used up, and Google asks for a wait of %s. Try again then, use another model, or raise the quota at %s", model, f.Delay.Round(time.Second), billing)
	}
	return fmt.Sprintf("the quota for %s is used up: %q. Wait for it to reset, use another model, or raise it at %s", model, quote, billing)
}
