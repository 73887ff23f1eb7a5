package redact

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

func TestMasksDependOnKeyPathAndValue(t *testing.T) {
	f := newFaker(1)
	a, b := f.github(), f.github()
	mask := newFilter().Mask("/p/a", a).Text
	if again := newFilter().Mask("/p/a", "new\n"+a).Text; again != "new\n"+mask || len(mask) != len(maskShape) {
		t.Errorf("the mask %q became %q", mask, again)
	}
	otherKey := New(func() []byte { return []byte("other") })
	for _, other := range []Masked{newFilter().Mask("/p/b", a), newFilter().Mask("/p/a", b), otherKey.Mask("/p/a", a)} {
		if other.Text == mask {
			t.Errorf("%s is used twice", mask)
		}
	}
}

func TestLines(t *testing.T) {
	f := newFaker(2)
	m := newFilter().Mask("/p/a", f.github()+" "+f.github()+"\r\n[masked:0123abcd]\n\n"+f.google())
	if want := []int{1, 4}; !slices.Equal(m.Lines, want) {
		t.Errorf("Lines = %v, want %v", m.Lines, want)
	}
}

func TestTheKeyIsFetchedOnceAndOnlyWhenNeeded(t *testing.T) {
	var calls atomic.Int32
	filter := New(func() []byte { calls.Add(1); return []byte("k") })
	if _, err := filter.Mask("/p/a", "plain").Restore("/p/a", "text"); err != nil || calls.Load() != 0 {
		t.Fatalf("plain text: %d calls, error %v", calls.Load(), err)
	}
	var group sync.WaitGroup
	for seed := range uint64(8) {
		group.Go(func() { checkRoundTrip(t, filter, "/p/a", newFaker(seed%3).github()) })
	}
	group.Wait()
	if calls.Load() != 1 {
		t.Errorf("%d calls", calls.Load())
	}
}

func TestATextThatHoldsItsOwnMask(t *testing.T) {
	token := newFaker(3).github()
	checkRoundTrip(t, newFilter(), "/p/a", token+"\n"+newFilter().Mask("/p/a", token).Text)
}

func TestUnchangedTextIsNotScannedTwice(t *testing.T) {
	filter, text := newFilter(), newFaker(4).github()
	if first, second := filter.scan("/p/a.go", text), filter.scan("/q/b.go", strings.Clone(text)); &first[0] != &second[0] {
		t.Error("the text was scanned again")
	}
}

func TestTheCacheIsBoundedAndKeepsWhatIsUsed(t *testing.T) {
	var c cache[int, byte]
	c.put(0, nil)
	for i := 1; i < generationSize; i++ {
		c.put(i, nil)
		if _, found := c.get(0); !found {
			t.Fatalf("an entry in use was dropped at %d", i)
		}
	}
	c.put(0, make([]byte, generationSize))
	if _, found := c.get(0); found || len(c.newer)+len(c.older) > 2*generationSize/entrySize {
		t.Errorf("%d entries; the oversized one is kept: %v", len(c.newer)+len(c.older), found)
	}
}

func TestMayOverlapMask(t *testing.T) {
	for want, literals := range map[bool][]string{
		true:  {"masked", "MASK", "as\u212aed", "d:1a", "beef", "0123abcd", "x = [", "x = [ma", "] + y", "1f]x", "a[masked:0123abcd]b", "]x["},
		false: {"", "password", "0123abcde", "masks", "a[i]", "xmask", "beef x", "ed:xy", "g]"},
	} {
		for _, literal := range literals {
			if MayOverlapMask(literal) != want {
				t.Errorf("MayOverlapMask(%q) = %v", literal, !want)
			}
		}
	}
	text := "ab " + newFilter().Mask("/p/a", newFaker(5).github()).Text + " cd"
	for start := range len(text) - 3 {
		for end := max(start, 3) + 1; end <= len(text); end++ {
			if !MayOverlapMask(text[start:end]) {
				t.Errorf("%q overlaps a mask", text[start:end])
			}
		}
	}
}

// BenchmarkMask shows the speed on large and on awkward texts. It must not fall with the size.
func BenchmarkMask(b *testing.B) {
	f := newFaker(6)
	same := func(text string) func() string { return func() string { return text } }
	for _, c := range []struct {
		name, path string
		next       func() string
	}{
		{"minified", "a.js", same(`function(e,t){return e.key=t.password||"",{token:e.authToken,url:"https://example.com/v1/keys"}},`)},
		{"log", "a.log", func() string {
			return fmt.Sprintf("2026-01-02T10:11:12.123Z INFO GET /api/v1/tasks/%s auth=ok key=user 200\n", f.hex(24))
		}},
		{"base64", "a.txt", func() string { return f.chars(alnumChars+"+/", 76) + "\n" }},
		{"credentials", ".env", func() string { return "A=" + f.github() + "\nPASSWORD=" + f.password() + "\n" }},
		{"keys", "a.pem", func() string { return keyForms["PEM"](f.keyLines()) }},
		{"names", "a.yml", same("password=")},
		{"spaced names", "a.yml", same("password: ${a} ")},
		{"pairs", "a.txt", same("password=a&")},
		{"quotes", "a.js", same(`password=\"a password="`)},
		{"elements", "a.xml", same("password> ")},
		{"markers", "a.txt", same(armor("BEGIN", "PRIVATE KEY"))},
		{"commands", "a.sh", same("curl mysql a://b:c ")},
		{"calls", "a.js", same("password=f(jwt.sign(a,")},
		{"fields", "a.yml", same("type: password, help: default, ")},
		{"wrapped", "a.yml", same("password:\n  ")},
		{"rows", "a.csv", same("user,password\n")},
	} {
		for _, size := range []int{1 << 20, 4 << 20} {
			b.Run(fmt.Sprintf("%s/%dMB", c.name, size>>20), func(b *testing.B) {
				var text strings.Builder
				for text.Len() < size {
					text.WriteString(c.next())
				}
				b.SetBytes(int64(text.Len()))
				for b.Loop() {
					newFilter().Mask(c.path, text.String())
				}
			})
		}
	}
}
