//go:build !unix

package snapshot

// takeStamps uses what Windows said when it listed the folder.
func takeStamps(_ string, files []sighting) {
	for i, f := range files {
		if info, err := f.entry.Info(); err == nil {
			modified := info.ModTime().UnixNano()
			files[i].stamp = stamp{size: info.Size(), modified: modified, changed: modified, mode: info.Mode().Perm()}
		}
	}
}
