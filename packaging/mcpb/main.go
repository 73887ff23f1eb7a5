// Mcpb packs one binary of the bridge as a bundle for Claude Desktop. A bundle
// cannot choose by processor, so GoReleaser runs this once for each target.
package main

import (
	"archive/zip"
	"bytes"
	_ "embed"
	"errors"
	"flag"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"strings"
	"text/template"
)

//go:embed manifest.json.tmpl
var manifestTemplate string

func main() {
	goos := flag.String("os", "", "the binary's GOOS")
	version := flag.String("version", "", "its semantic version")
	binary := flag.String("binary", "", "its path")
	out := flag.String("out", "", "the bundle to write")
	flag.Parse()
	if err := pack(*goos, *version, *binary, *out); err != nil {
		log.Fatal(err)
	}
}

func pack(goos, version, binary, out string) error {
	program, err := os.ReadFile(binary)
	if err != nil {
		return err
	}
	target := struct{ Version, Platform, EntryPoint string }{
		version, strings.Replace(goos, "windows", "win32", 1), "server/" + filepath.Base(binary),
	}
	var manifest, bundle bytes.Buffer
	archive := zip.NewWriter(&bundle)
	if err := errors.Join(
		template.Must(template.New("manifest").Parse(manifestTemplate)).Execute(&manifest, target),
		add(archive, "manifest.json", manifest.Bytes(), 0o644),
		add(archive, target.EntryPoint, program, 0o755),
		archive.Close(),
	); err != nil {
		return err
	}
	return os.WriteFile(out, bundle.Bytes(), 0o644)
}

func add(archive *zip.Writer, name string, content []byte, mode fs.FileMode) error {
	header := &zip.FileHeader{Name: name, Method: zip.Deflate}
	header.SetMode(mode)
	file, err := archive.CreateHeader(header)
	if err == nil {
		_, err = file.Write(content)
	}
	return err
}
