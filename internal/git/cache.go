package git

import "gemini-bridge/internal/store"

// maxCached is how many repositories a [Client] remembers answers for.
const maxCached = 64

// stamped is an answer of git's, which holds until one of the files changes.
type stamped[T any] struct {
	answer T
	files  []string
	stamp  string
}

// recall returns the remembered answer for a repository, if it still holds.
func recall[T any](c *Client, cache *map[string]stamped[T], top string) (answer T, found bool) {
	c.mu.Lock()
	known, found := (*cache)[top]
	c.mu.Unlock()
	return known.answer, found && store.Stamp(known.files...) == known.stamp
}

func remember[T any](c *Client, cache *map[string]stamped[T], top string, known stamped[T]) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if *cache == nil || len(*cache) >= maxCached {
		*cache = map[string]stamped[T]{}
	}
	(*cache)[top] = known
}
