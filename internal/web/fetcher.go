// Package web fetches public pages, and nothing on the user's machine or network.
package web

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"gemini-bridge/internal/fault"
)

// Limits on what is fetched. Sizes are counted after decompression.
const (
	maxBodyBytes = 15_000_000
	maxRedirects = 10
	maxPages     = 20 // for [Fetcher.GetAll], as is the next
	maxAllBytes  = 20_000_000
)

// Options configure a [Fetcher].
type Options struct {
	UserAgent string
	// Proxy returns the user's proxy for a request, or nil, as [http.ProxyFromEnvironment] does.
	Proxy func(*http.Request) (*url.URL, error)
}

// Fetcher fetches pages through the address guard. It keeps no cookies, and is
// safe for concurrent use.
type Fetcher struct {
	userAgent string
	client    *http.Client
}

// New returns a Fetcher that has not yet touched the network.
func New(opts Options) *Fetcher {
	return &Fetcher{opts.UserAgent, &http.Client{Transport: newGuard(opts.Proxy), CheckRedirect: checkRedirect}}
}

// IsURL reports whether name is meant as a web address, and not as a file.
func IsURL(name string) bool {
	scheme, _, found := strings.Cut(strings.TrimSpace(name), "://")
	return found && (strings.EqualFold(scheme, "http") || strings.EqualFold(scheme, "https"))
}

// Get fetches a page within a time limit. If the server answers with a failure,
// its page comes back along with the error.
func (f *Fetcher) Get(ctx context.Context, address string, limit time.Duration) (Page, error) {
	target, err := url.Parse(strings.TrimSpace(address))
	if err != nil || !IsURL(address) || target.Hostname() == "" {
		return Page{}, fault.New(fault.Invalid, "%.200q is not a web address. Give a whole one, such as https://example.com/page", address)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fault.New(fault.Timeout, "it took more than %s. Try again later", limit))
	defer cancel()

	page, err := f.get(ctx, target)
	page.URL = withoutLogin(target).String()
	if err == nil {
		return page, nil
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	} else if known, ok := errors.AsType[*fault.Error](err); ok {
		err = known
	} else if failed, ok := errors.AsType[*url.Error](err); ok {
		err = fault.New(fault.Unavailable, "%w. Check the address and the network", failed.Err)
	}
	return page, fault.New(fault.From(err).Kind, "cannot fetch %.200s: %w", page.URL, err)
}

// GetAll fetches several pages at once, all within one time limit, and returns
// them in order. The first failure, or empty page, ends it.
func (f *Fetcher) GetAll(ctx context.Context, addresses []string, limit time.Duration) ([]Page, error) {
	if len(addresses) > maxPages {
		return nil, fault.New(fault.TooLarge, "there are %d web addresses, and the limit is %d. Send fewer at once", len(addresses), maxPages)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fault.New(fault.Timeout, "the pages took more than %s. Send fewer, or try again later", limit))
	defer cancel()
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(4) // bounds the bodies in memory
	pages := make([]Page, len(addresses))
	var total atomic.Int64
	for i, address := range addresses {
		group.Go(func() (err error) {
			switch pages[i], err = f.Get(ctx, address, limit); {
			case err != nil:
			case len(pages[i].Content) == 0:
				err = fault.New(fault.Invalid, "%.200s is empty, or needs scripts to show its text. Choose a different page", pages[i].URL)
			case total.Add(int64(len(pages[i].Content))) > maxAllBytes:
				err = fault.New(fault.TooLarge, "the pages hold over %d MB, which is the limit. Send fewer at once", maxAllBytes/1_000_000)
			}
			return err
		})
	}
	return pages, group.Wait()
}

func (f *Fetcher) get(ctx context.Context, target *url.URL) (Page, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, target.String(), nil)
	if err != nil {
		return Page{}, err
	}
	request.Header.Set("User-Agent", f.userAgent)
	response, err := f.client.Do(request)
	if err != nil {
		return Page{}, err
	}
	defer response.Body.Close()

	page := Page{Status: response.StatusCode}
	body, err := readBody(response)
	if err == nil {
		err = page.decode(body, response.Header.Get("Content-Type"), withoutLogin(response.Request.URL))
	}
	if page.Status >= http.StatusMultipleChoices {
		err = statusError(page.Status)
	}
	return page, err
}

var errBodyTooLarge = fault.New(fault.TooLarge, "it holds over %d MB, which is the limit. Choose a smaller page", maxBodyBytes/1_000_000)

// readBody sees decompressed bytes: net/http asks for gzip and undoes it.
func readBody(response *http.Response) ([]byte, error) {
	if response.ContentLength > maxBodyBytes {
		return nil, errBodyTooLarge
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, maxBodyBytes+1))
	switch {
	case err != nil:
		return nil, fault.New(fault.Unavailable, "the download broke off: %w. Try again", err)
	case len(body) > maxBodyBytes:
		return nil, errBodyTooLarge
	}
	return body, nil
}

func statusError(status int) error {
	if status == http.StatusTooManyRequests || status >= http.StatusInternalServerError {
		return fault.New(fault.Unavailable, "the server answered %d %s. Try again later", status, http.StatusText(status))
	}
	return fault.New(fault.Invalid, "the server answered %d %s. Check the address, and that the page is public", status, http.StatusText(status))
}

func checkRedirect(next *http.Request, earlier []*http.Request) error {
	next.Header.Del("Referer") // A signed address is a secret.
	if len(earlier) > maxRedirects {
		return fault.New(fault.Invalid, "it redirects more than %d times. It may need cookies or a sign-in", maxRedirects)
	}
	return nil
}

func withoutLogin(address *url.URL) *url.URL {
	public := *address
	public.User = nil
	return &public
}
