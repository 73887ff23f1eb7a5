//go:build !linux

package workspace

import "os"

// pin needs Linux's O_PATH: elsewhere, holding a file open can make a rename over it fail.
func pin(*os.Root, string) (release func()) { return func() {} }
