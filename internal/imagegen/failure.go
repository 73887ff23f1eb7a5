package imagegen

import (
	"net/http"
	"slices"
	"strings"

	"gemini-bridge/internal/fault"
)

// rejection words an error of Google's. The HTTP status is 0 if it is not known.
func (a account) rejection(model string, status int, said string) error {
	says := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(strings.ToLower(said), phrase) })
	}
	quote := a.quote(said)
	switch {
	case status == http.StatusUnauthorized, status == http.StatusForbidden, says("api key not valid", "api key expired", "authentication failed"):
		return fault.New(fault.Auth, "Google refused the sign-in for images (%s): %q. Check it, and that its project may use image models", a.source, quote)
	case status == http.StatusTooManyRequests, says("quota"):
		return fault.New(fault.Quota, "the quota for %s is used up: %q. Wait for it to reset, or check at https://aistudio.google.com that the key's project has billing for images", model, quote)
	case status == http.StatusNotFound, status == http.StatusGone,
		status < http.StatusInternalServerError && says("model") && says("no longer available", "deprecated", "retired", "modalities", "only supports text"):
		return fault.New(fault.Model, "Google does not offer %s as an image model; it may be retired: %q. "+
			"Pass a current one as model, or change the default with --image-model (GEMINI_BRIDGE_IMAGE_MODEL)", model, quote)
	case status == http.StatusRequestEntityTooLarge, says("payload size exceeds"):
		return fault.New(fault.TooLarge, "the request is too large for Google: %q. Use fewer or smaller input_images", quote)
	case status == http.StatusBadRequest:
		return fault.New(fault.Invalid, "Google rejected the request: %q. Check that %s takes this size, aspect_ratio and these input_images", quote, model)
	}
	return fault.New(fault.Unavailable, "Google could not make the picture: %q. The request was not repeated; check the network and try again", quote)
}

// noPicture is the error for a reply without one. why may be "".
func noPicture(why string) error {
	return fault.New(fault.Blocked, "the model made no picture%s. Reword the description, and ask plainly for an image", why)
}
