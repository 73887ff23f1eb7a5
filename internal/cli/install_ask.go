package cli

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"regexp"
	"strings"

	"gemini-bridge/internal/setup"
)

// askForFolders reads folders, one to a line, until an empty one.
func (in *installer) askForFolders(file *setup.File) (folders []string, err error) {
	in.say("%s has no project folder. Which folders may Gemini work in?\nType or drag in one on each line, then an empty line.", file.Client.Title)
	input := bufio.NewReader(in.cmd.InOrStdin())
	for {
		_, _ = io.WriteString(in.cmd.OutOrStdout(), "> ")
		line, err := readLine(in.cmd.Context(), input)
		if line == "" {
			return folders, err
		}
		folder := file.Spell(line)
		if !isFolder(folder) {
			folder = file.Spell(unquoteDragged(line))
		}
		if isFolder(folder) {
			folders = append(folders, folder)
		} else {
			in.say("%s is not a folder. Try again.", file.Spell(line))
		}
	}
}

// readLine gives up on Ctrl-C, which Main has turned into the end of ctx.
func readLine(ctx context.Context, input *bufio.Reader) (string, error) {
	read := make(chan string, 1)
	go func() {
		line, _ := input.ReadString('\n') // The end of input is an empty line.
		read <- strings.TrimSpace(line)
	}()
	select {
	case line := <-read:
		return line, nil
	case <-ctx.Done():
		return "", errors.New("interrupted: nothing was written")
	}
}

// unquoteDragged undoes the quotes or backslashes that a terminal puts on a dragged path.
func unquoteDragged(path string) string {
	if bare := strings.Trim(path, `"'`); bare != path {
		return bare
	}
	return regexp.MustCompile(`\\(.)`).ReplaceAllString(path, "$1")
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
