package main

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"gemini-bridge/internal/testbed"
)

const (
	sampleFiles = 1000
	sampleBytes = 3000
	// sampleMark starts each sample, so that they can be counted however a bridge wraps them.
	sampleMark = "// A sample in "
)

// samples are a folder of files to attach.
type samples struct {
	folder       string
	names, texts []string
}

// writeSamples fills a folder of the project with 3 MB of real code.
// The files are the starts of 1,000 from Go's own source tree, since the credential filter
// passes over generated text faster. No file is the same in two folders.
func (r *rig) writeSamples(folder string) (samples, error) {
	sources, err := goSources()
	if err != nil {
		return samples{}, err
	}
	all := samples{folder: folder}
	for i := range sampleFiles {
		source, err := os.ReadFile(sources[i*len(sources)/sampleFiles])
		if err != nil {
			return samples{}, err
		}
		name := fmt.Sprintf("%s/file%d.go", folder, i)
		text := strings.ToValidUTF8((sampleMark + name + "\n" + string(source))[:sampleBytes], "")
		if err := testbed.WriteFile(filepath.Join(r.Project, name), text); err != nil {
			return samples{}, err
		}
		all.names, all.texts = append(all.names, name), append(all.texts, text)
	}
	return all, nil
}

// goSources returns the files in Go's source tree that are long enough for a sample.
func goSources() (paths []string, err error) {
	root, err := outputOf(exec.Command("go", "env", "GOROOT"))
	if err != nil {
		return nil, err
	}
	// The last separator makes the walk follow src if it is a link, as on Debian.
	err = filepath.WalkDir(filepath.Join(strings.TrimSpace(root), "src")+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || filepath.Ext(path) != ".go" {
			return err
		}
		info, err := entry.Info()
		if err == nil && info.Size() >= sampleBytes {
			paths = append(paths, path)
		}
		return err
	})
	if err == nil && paths == nil {
		err = fmt.Errorf("there is no Go source in %s", root)
	}
	return paths, err
}
