package testbed

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"
)

// Main is a TestMain that first has prepare fill a folder, which lasts as long as the tests.
func Main(m *testing.M, prepare func(dir string) error) {
	dir, err := os.MkdirTemp("", "tests-")
	if err == nil {
		defer os.RemoveAll(dir)
		err = prepare(dir)
	}
	if err != nil {
		panic(fmt.Errorf("cannot prepare the tests: %w", err))
	}
	m.Run()
}

// For returns a Bed that is closed when the test ends. The test fails if the
// stand-in has refused a request that Google would refuse as malformed.
func For(t *testing.T) *Bed {
	t.Helper()
	b, err := New()
	Must(t, err)
	t.Cleanup(func() {
		_ = b.Close()
		for _, reason := range b.API.Rejected() {
			t.Errorf("the API refused a request: %v", reason)
		}
	})
	return b
}

// Must ends the test if there is an error.
func Must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Contains fails the test for each phrase that text lacks.
func Contains(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("want %q in: %.3000s", phrase, text)
		}
	}
}

// Eventually waits for a condition. Its limit is generous: speed is for the benchmark to judge.
func Eventually(t *testing.T, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !condition(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}
