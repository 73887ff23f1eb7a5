package prompt

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"math"
	"net/http"
	"slices"
	"strings"

	"gemini-bridge/internal/fault"
	"gemini-bridge/internal/workspace"
)

// Limits on one message.
const (
	maxTextBytes = 4_000_000 // about the model's million tokens
	// MaxMediaBytes comes, in base64, to the API's 20 MB for inline data.
	MaxMediaBytes = 15_000_000
	maxFiles      = 20_000
)

// Document is content to attach that the caller already holds, such as a fetched page.
type Document struct {
	Name    string
	Content []byte // text, an image or a PDF
}

// Attachments are the files of a request, read and checked. The zero value has none.
type Attachments struct {
	// Skipped names each file that a folder or glob reached but that is left out, with the reason.
	Skipped []string

	files                 []attachment
	textBytes, mediaBytes int64
}

type attachment struct {
	name      string // as the model and the caller know it
	source    string // a file's absolute path, or else the name
	isFile    bool
	instructs bool // it is sent as standing instructions
	size      int64
	content   []byte
}

// add attaches text, an image or a PDF. Past a limit it only counts, so that the
// refusal can name the biggest files without holding them.
func (a *Attachments) add(file attachment, content io.Reader) error {
	const sniffSize = 4096
	data := make([]byte, min(file.size, sniffSize))
	if _, err := io.ReadFull(content, data); err != nil {
		return err
	}
	isMedia := mediaType(data) != ""
	if !isMedia && !strings.Contains(http.DetectContentType(data), "utf-16") && bytes.IndexByte(data, 0) >= 0 {
		return workspace.ErrBinary
	}
	total, limit := &a.textBytes, int64(maxTextBytes)
	if isMedia {
		total, limit = &a.mediaBytes, MaxMediaBytes
	}
	if *total+file.size <= limit {
		file.content = slices.Grow(data, int(file.size)-len(data))[:file.size]
		if _, err := io.ReadFull(content, file.content[len(data):]); err != nil {
			return err
		}
		if !isMedia {
			if _, err := workspace.Text(file.content); err != nil {
				return err
			}
		}
	}
	*total += file.size
	a.files = append(a.files, file)
	return nil
}

// Overlay makes the attached files what some changes would make them.
func (a *Attachments) Overlay(changes []workspace.Change) {
	changed := map[string]workspace.File{}
	for _, change := range changes {
		changed[change.Path.String()] = change.To
	}
	kept := a.files[:0]
	for _, file := range a.files {
		if now, found := changed[file.source]; found && !now.Exists {
			a.Skipped = append(a.Skipped, file.name+": deleted by this conversation's proposal")
			continue
		} else if found {
			file.content = now.Data
		}
		kept = append(kept, file)
	}
	a.files = kept
}

func (a *Attachments) checkSize() error {
	switch {
	case a.textBytes > maxTextBytes:
		return a.tooLarge(fmt.Sprintf("the prompt and attachments hold %s of text, and the limit is %s", megabytes(a.textBytes), megabytes(maxTextBytes)))
	case a.mediaBytes > MaxMediaBytes:
		return a.tooLarge(fmt.Sprintf("the images and PDFs hold %s, and the limit is %s", megabytes(a.mediaBytes), megabytes(MaxMediaBytes)))
	}
	return nil
}

func (a *Attachments) tooLarge(problem string) error {
	if len(a.files) == 0 {
		return fault.New(fault.TooLarge, "%s. Send less, or start a new conversation", problem)
	}
	return fault.New(fault.TooLarge, "%s. The biggest files are %s. Attach less, or attach nothing and let Gemini read what it needs", problem, a.Biggest())
}

// Biggest names the largest files with their sizes. It is "" if there are none.
func (a *Attachments) Biggest() string {
	files := slices.SortedStableFunc(slices.Values(a.files), func(a, b attachment) int { return cmp.Compare(b.size, a.size) })
	var biggest []string
	for _, file := range files[:min(5, len(files))] {
		biggest = append(biggest, fmt.Sprintf("%s (%s)", file.name, megabytes(file.size)))
	}
	return strings.Join(biggest, ", ")
}

// megabytes rounds up, so that a size past a limit never reads as the limit.
func megabytes(bytes int64) string { return fmt.Sprint(math.Ceil(float64(bytes)/1e4)/100, " MB") }
