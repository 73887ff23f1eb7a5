package store

import (
	"fmt"
	"os"
	"strings"
)

// Stamp returns text that changes when one of the files is saved, made or removed.
func Stamp(paths ...string) string {
	var stamp strings.Builder
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			fmt.Fprint(&stamp, info.ModTime().UnixNano(), info.Size())
		}
		stamp.WriteByte(';')
	}
	return stamp.String()
}
