// Package web fetches public pages.
package web

// Fetcher fetches pages.
type Fetcher struct{}
