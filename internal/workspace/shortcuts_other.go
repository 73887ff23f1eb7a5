//go:build !linux

package workspace

import "os"

// pin needs Linux's O_PATH: elsewhere, holding a file open can make a rename over it fail.
func pin(*os.Root, string) (release func()) { return func() {} }

func isPlain(string) bool { return false }

func existing(_ string, names []string) []string { return names }
