package redact

import "sync"

// The size of a cache is counted in list elements. One generation takes about
// 1.5 MB when it is full.
const (
	generationSize = 1 << 16
	entrySize      = 4 // what an entry costs apart from its elements
)

// A cache maps keys to lists, and forgets those that were not used lately.
// It holds two generations. When the newer one is full, the older one is dropped.
// The zero value is empty. It is safe for concurrent use.
type cache[K comparable, E any] struct {
	mu           sync.Mutex
	newer, older map[K][]E
	size         int // of newer
}

func (c *cache[K, E]) get(key K) ([]E, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	list, found := c.newer[key]
	if !found {
		if list, found = c.older[key]; found {
			c.putLocked(key, list)
		}
	}
	return list, found
}

func (c *cache[K, E]) put(key K, list []E) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.putLocked(key, list)
}

func (c *cache[K, E]) putLocked(key K, list []E) {
	size := entrySize + len(list)
	if size > generationSize {
		delete(c.newer, key)
		delete(c.older, key)
		return
	}
	if c.newer == nil || c.size+size > generationSize {
		c.older, c.newer, c.size = c.newer, map[K][]E{}, 0
	}
	c.newer[key] = list
	c.size += size
}
